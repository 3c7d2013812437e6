package model

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// Example is one labelled tool.
type Example struct {
	Keys []uint32
	// Answers are 1 for yes, -1 for no and 0 where the question does not apply.
	Answers [Questions]int8
	// Vendor names the tool's author. Tools by one author share habits of wording, so training
	// limits their joint influence.
	Vendor string
}

// The training settings, which were chosen by cross-validation.
const (
	// A feature is used only if at least this many vendors' tools have it. A rarer one would
	// fit those vendors' servers and no others.
	minVendors = 3
	// When a vendor has more examples than this, each of them is given less weight.
	typicalTools = 10.0
	passes       = 16
	learningRate = 0.09
	// shrinkage pulls weights towards zero, so that no one word decides.
	shrinkage = 0.003
	// Each training step hides this percentage of an example's features, so that the model
	// learns not to depend on any one of them.
	hiddenPercent = 25
)

// Train fits a logistic regression for each question by AdaGrad. The same examples always give
// the same model.
func Train(examples []Example) *Model {
	keys := commonKeys(examples)
	rows, size := make([][]int32, len(examples)), map[string]int{}
	for i, e := range examples {
		size[e.Vendor]++
		for _, k := range e.Keys {
			if j, known := slices.BinarySearch(keys, k); known {
				rows[i] = append(rows[i], int32(j))
			}
		}
	}
	importance := make([]float64, len(examples))
	for i, e := range examples {
		importance[i] = min(1, math.Sqrt(typicalTools/float64(size[e.Vendor])))
	}
	var weights [Questions][]float64
	for q := range Questions {
		weights[q] = fit(len(keys), rows, importance, func(i int) int8 { return examples[i].Answers[q] })
	}
	return encode(keys, weights)
}

func commonKeys(examples []Example) []uint32 {
	vendors := map[uint32][]string{}
	for _, e := range examples {
		for _, k := range e.Keys {
			if found := vendors[k]; len(found) < minVendors && !slices.Contains(found, e.Vendor) {
				vendors[k] = append(found, e.Vendor)
			}
		}
	}
	maps.DeleteFunc(vendors, func(_ uint32, found []string) bool { return len(found) < minVendors })
	return slices.Sorted(maps.Keys(vendors))
}

func fit(features int, rows [][]int32, importance []float64, answer func(row int) int8) []float64 {
	weights, squares := make([]float64, features), make([]float64, features)
	var kept []int32
	for pass := range uint32(passes) {
		for _, i := range shuffled(len(rows), pass) {
			if answer(i) == 0 {
				continue
			}
			score := 0.0
			kept = kept[:0]
			for _, j := range rows[i] {
				if int(key(field(pass), uint32(i), uint32(j))%100) >= hiddenPercent {
					score, kept = score+weights[j], append(kept, j)
				}
			}
			scale := 100 / float64(100-hiddenPercent)
			y := float64(answer(i))
			miss := importance[i] * y / (1 + math.Exp(y*score*scale))
			for _, j := range kept {
				gradient := miss - shrinkage*weights[j]
				squares[j] += gradient * gradient
				weights[j] += learningRate * gradient / math.Sqrt(squares[j]+0.1)
			}
		}
	}
	return weights
}

// shuffled returns the numbers from 0 to n-1 in a mixed order that depends only on pass.
func shuffled(n int, pass uint32) []int {
	order := make([]int, n)
	for i := range order {
		j := int(key(always, pass, uint32(i))) % (i + 1)
		order[i], order[j] = order[j], i
	}
	return order
}

func encode(keys []uint32, weights [Questions][]float64) *Model {
	// Half the slots are left empty, so that a search for an unknown key soon reaches an empty
	// one.
	slots := 2*len(keys) + 1
	table := make([]byte, slots*slotSize)
	for j, k := range keys {
		i := int(k) % slots
		for binary.LittleEndian.Uint32(table[i*slotSize:]) != 0 {
			i = (i + 1) % slots
		}
		binary.LittleEndian.PutUint32(table[i*slotSize:], k)
		for q := range Questions {
			table[i*slotSize+4+int(q)] = byte(int8(max(-127, min(127, math.Round(weights[q][j]*Unit)))))
		}
	}
	return &Model{string(table)}
}
