VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BIN := bin/mcpsurvey

# The labelled manifests, which grading/labels/README.md says how to get.
DATA ?= ../shared/data
LABELLED := -labels grading/labels/labels.tsv -sources grading/labels/sources.tsv
TRAINING := $(DATA)/training/manifests $(DATA)/manifests $(DATA)/unlabelled
REPLAY := -answers grading/labels/answers.tsv -source-labels grading/labels/source-labels.tsv -source-labelled "$(wildcard $(DATA)/source-labelled/manifests)"
MODEL ?= grading/internal/derive/model/weights.bin

# What `make bench` grades, and `make eval` without DATA: by default your latest scan of servers.toml.
MANIFESTS ?= results/latest
LABELS ?= grading/testdata/labels.tsv

.PHONY: build test lint cross e2e survey survey-all reference vocabulary train eval bench dist clean

build:
	CGO_ENABLED=0 go build -ldflags "-X main.release=$(VERSION)" -o $(BIN) ./cmd/mcpsurvey

test:
	go test $(TESTFLAGS) ./...

# Each checkout has its own lint cache. A shared one reports findings under the paths of whichever
# checkout filled it, and once that checkout is gone, its nolint comments no longer apply.
lint:
	go vet -tags e2e ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" golangci-lint run
	cd report/internal/page/script && tsc -p . && biome check --error-on-warnings .
	tsc --allowJs --checkJs --noEmit --strict --module nodenext --types node --typeRoots "$$NODE_TYPES" scan/internal/install/*.cjs
	biome lint --error-on-warnings scan/internal/install/*.cjs
	ruff check --no-cache --extend-select ANN scan/internal/*/*.py scan/internal/code/syntax/*.py
	ty check scan/internal/*/*.py scan/internal/code/syntax/*.py
	shellcheck .ci/run $$(git ls-files '*.sh' '*.sbatch')

cross:
	GOOS=darwin GOARCH=arm64 go vet ./...
	GOOS=windows GOARCH=amd64 go vet ./...
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/mcpsurvey
	GOOS=windows GOARCH=amd64 go build -o /dev/null ./cmd/mcpsurvey

# Needs the programs that .ci/run installs. One package at a time, since these tests launch many processes.
e2e:
	go test -tags e2e -run '^TestE2E' -p 1 -count 1 -timeout 30m ./...

survey: build
	$(BIN) scan servers.toml --tag starter

survey-all: build
	$(BIN) scan servers.toml

# The committed scorecard is the published one, which has no local paths.
reference: survey-all
	site=$$(mktemp -d) && \
	$(BIN) report results/latest --publish "$$site" --format markdown -o results/reference/scorecard.md && \
	cp "$$site/charts/verdicts.svg" results/reference/ && rm -r "$$site"

vocabulary:
	go test ./grading/internal/derive/lexicon -run DecodedVocabulary -update

train: vocabulary
	go run ./grading/internal/cmd/train $(LABELLED) -o $(MODEL) $(TRAINING)

eval:
ifneq ($(and $(wildcard $(DATA)/training),$(filter file,$(origin MANIFESTS))),)
	go run ./grading/internal/cmd/eval $(LABELLED) $(REPLAY) -folds 5 -enforce -golden grading/labels/verdicts.txt $(if $(UPDATE),-update) $(EVALFLAGS) $(TRAINING)
else
	go run ./grading/internal/cmd/eval -labels "$(LABELS)" $(EVALFLAGS) "$(MANIFESTS)"
endif

bench: build
	go run ./cmd/internal/bench -mcpsurvey $(BIN) -manifests "$(MANIFESTS)" -listing "$(wildcard $(DATA)/registry-sample.json)" $(BENCHFLAGS)

dist:
	go run ./cmd/internal/dist -version "$(VERSION)" -out dist

clean:
	rm -rf bin dist
