package model

import (
	"bytes"
	"fmt"
	"testing"
)

// In these examples key 1 goes with writing, 2 with reading, and 3 with one vendor's writers.
func examples() (all []Example) {
	for i := range 200 {
		e := Example{Keys: []uint32{2, 9}, Answers: [Questions]int8{Writes: -1}, Vendor: fmt.Sprint("vendor ", i/10)}
		if i%2 == 0 {
			e.Keys, e.Answers[Writes] = []uint32{1, 9}, 1
		}
		if i < 10 && i%2 == 0 {
			e.Keys = append(e.Keys, 3)
		}
		all = append(all, e)
	}
	return all
}

func TestTrainingRepeatsAndIgnoresOneVendorsWords(t *testing.T) {
	file := Train(examples())
	if !bytes.Equal(file, Train(examples())) {
		t.Error("the same examples gave two models")
	}
	m, err := Load(file)
	if err != nil {
		t.Fatal(err)
	}
	if writes, reads := int8(m.weights(1)[Writes]), int8(m.weights(2)[Writes]); writes < Unit || reads > -Unit {
		t.Errorf("the weights are %d for the writers' word and %d for the readers'", writes, reads)
	}
	if m.weights(3) != "" || m.weights(4) != "" {
		t.Error("one vendor's word, or an unseen one, has a weight")
	}
}

func TestBuiltInModelIsWholeAndSmall(t *testing.T) {
	if _, err := Load([]byte(builtIn)); err != nil || len(builtIn) >= 2<<20 {
		t.Errorf("%d bytes: %v", len(builtIn), err)
	}
	if _, err := Load([]byte(builtIn[:len(builtIn)-1])); err == nil {
		t.Error("a model that was cut short is accepted")
	}
}
