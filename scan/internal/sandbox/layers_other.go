//go:build !linux

package sandbox

func machineLayers() layers { return layers{} }

func machineObstacle() string { return "the sandbox needs Linux" }

func machineLacksProc() bool { return false }

func layersFor(Spec) (layers, error) { return layers{}, nil }

func privateNetwork(layers) bool { return false }

func protections(layers, Spec) (guarded map[string]bool, means []string) { return nil, nil }
