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
	m := Train(examples())
	if !bytes.Equal(m.File(), Train(examples()).File()) {
		t.Error("the same examples gave two models")
	}
	if writes, reads := int8(m.weights(1)[Writes]), int8(m.weights(2)[Writes]); writes < Unit || reads > -Unit {
		t.Errorf("the weights are %d for the writers' word and %d for the readers'", writes, reads)
	}
	if m.weights(3) != "" || m.weights(4) != "" {
		t.Error("one vendor's word, or an unseen one, has a weight")
	}
}

func TestBuiltInModelIsWholeAndSmall(t *testing.T) {
	if m := BuiltIn(); string(m.File()) != builtIn || m.table == "" || len(m.table)%slotSize != 0 {
		t.Error("not a whole model of format 1; rebuild it with make train")
	}
	if len(builtIn) >= 2<<20 {
		t.Errorf("the model has %d bytes", len(builtIn))
	}
}
