package main

import (
	"hash/crc32"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/cmd/labelled"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/model"
)

// foldOf assigns all of a vendor's servers to one fold, so that a model is never measured on a
// vendor whose writing style it was trained on.
func foldOf(vendor string, folds int) int {
	return int(crc32.ChecksumIEEE([]byte(vendor)) % uint32(folds))
}

// foldGraders returns a grader for each fold. Each grader's model is trained on all the other
// folds.
func foldGraders(grader *grading.Grader, servers []labelled.Server, folds int) ([]*grading.Grader, error) {
	examples, err := labelled.Examples(servers)
	if err != nil {
		return nil, err
	}
	graders := make([]*grading.Grader, folds)
	var trainers errgroup.Group
	for fold := range graders {
		trainers.Go(func() error {
			others := slices.DeleteFunc(slices.Clone(examples), func(e model.Example) bool {
				return foldOf(e.Vendor, folds) == fold && !strings.HasPrefix(e.Vendor, labelled.Written)
			})
			trained, err := model.Load(model.Train(others))
			graders[fold] = grader.WithModel(trained)
			return err
		})
	}
	return graders, trainers.Wait()
}
