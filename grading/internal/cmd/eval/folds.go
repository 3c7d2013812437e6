package main

import (
	"hash/crc32"
	"slices"
	"strings"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/grading/internal/cmd/labelled"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/model"
)

// foldOf assigns all of a vendor's servers to one fold, so that a model is never measured on a
// vendor whose writing style it was trained on.
func foldOf(vendor string, folds int) int {
	return int(crc32.ChecksumIEEE([]byte(vendor)) % uint32(folds))
}

// foldModels returns a linear model for each fold, trained on all the other folds.
func foldModels(servers []labelled.Server, folds int) ([]*model.Model, error) {
	examples, err := labelled.Examples(servers)
	if err != nil {
		return nil, err
	}
	models := make([]*model.Model, folds)
	var trainers sync.WaitGroup
	for fold := range models {
		trainers.Go(func() {
			others := slices.DeleteFunc(slices.Clone(examples), func(e model.Example) bool {
				return foldOf(e.Vendor, folds) == fold && !strings.HasPrefix(e.Vendor, labelled.Written)
			})
			models[fold] = model.Train(others)
		})
	}
	trainers.Wait()
	return models, nil
}
