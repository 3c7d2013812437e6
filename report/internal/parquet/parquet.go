// Package parquet writes a survey as tables for analysis.
package parquet

import (
	"io"
	"iter"
	"reflect"
	"strconv"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
)

// Table is one Parquet file.
type Table struct {
	Name string

	row  reflect.Type
	key  []string
	open func(io.Writer, []parquet.WriterOption) tableWriter
}

// File is the table's place in a run folder.
func (t Table) File() string { return "parquet/" + t.Name + ".parquet" }

// Tables lists the tables.
func Tables() []Table {
	return []Table{
		table("runs", runRows, nil, "run_id"),
		table("servers", nil, serverRows, "run_id", "server_id"),
		table("tools", nil, toolRows, "run_id", "tool_id"),
		table("parameters", nil, parameterRows, "run_id", "tool_id", "position"),
		table("findings", nil, findingRows, "run_id", "finding_id"),
		table("changes", changeRows, nil, "run_id", "change_id"),
		table("relations", nil, relationRows, "run_id", "server_id", "tool", "other", "kind", "parameter"),
		table("observations", nil, observationRows, "run_id", "server_id", "position"),
	}
}

// table takes its rows either from the survey as a whole or from each version.
func table[Row any](name string, ofSurvey func(*rows.Survey) iter.Seq[Row], ofVersion func(keyedVersion) iter.Seq[Row], key ...string) Table {
	return Table{Name: name, row: reflect.TypeFor[Row](), key: key, open: func(w io.Writer, options []parquet.WriterOption) tableWriter {
		return &rowWriter[Row]{out: parquet.NewGenericWriter[Row](w, options...), ofSurvey: ofSurvey, ofVersion: ofVersion}
	}}
}

type tableWriter interface {
	add(keyedVersion) error
	finish(*rows.Survey) error
}

type rowWriter[Row any] struct {
	out       *parquet.GenericWriter[Row]
	ofSurvey  func(*rows.Survey) iter.Seq[Row]
	ofVersion func(keyedVersion) iter.Seq[Row]
	batch     []Row
}

func (w *rowWriter[Row]) add(v keyedVersion) error {
	if w.ofVersion == nil {
		return nil
	}
	return w.write(w.ofVersion(v))
}

func (w *rowWriter[Row]) finish(s *rows.Survey) error {
	if w.ofSurvey != nil {
		if err := w.write(w.ofSurvey(s)); err != nil {
			return err
		}
	}
	if _, err := w.out.Write(w.batch); err != nil {
		return err
	}
	return w.out.Close()
}

func (w *rowWriter[Row]) write(source iter.Seq[Row]) error {
	for row := range source {
		if w.batch = append(w.batch, row); len(w.batch) == rowsPerBatch {
			if _, err := w.out.Write(w.batch); err != nil {
				return err
			}
			w.batch = w.batch[:0]
		}
	}
	return nil
}

const (
	// A row group is held in memory until it is complete.
	rowsPerGroup = 16 << 10
	rowsPerBatch = 128
)

// smallWindow is zstd with a window the size of a page. The stock codec sets
// aside 16 MB.
type smallWindow struct {
	compress.Codec
	encoder *zstd.Encoder
}

func (c smallWindow) Encode(dst, src []byte) ([]byte, error) {
	return c.encoder.EncodeAll(src, dst[:0]), nil
}

// Write streams each of Tables to the writer at its index. A table with no rows
// is still a whole file. One pass feeds them all, so a server is unpacked once.
func Write(files []io.Writer, s *rows.Survey) error {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(512<<10), zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true))
	if err != nil {
		return err
	}
	schemaVersion := strconv.Itoa(grading.SchemaVersion)
	options := []parquet.WriterOption{
		parquet.Compression(smallWindow{&parquet.Zstd, encoder}),
		parquet.MaxRowsPerRowGroup(rowsPerGroup),
		parquet.KeyValueMetadata("mcpsurvey.schema_version", schemaVersion),
		parquet.CreatedBy("mcpsurvey", schemaVersion, "tables"),
		parquet.DataPageStatistics(false),
	}
	// Bounds would copy whole texts into the footer, and help no query.
	for _, column := range []string{"description", "raw_json", "message"} {
		options = append(options, parquet.SkipPageBounds(column))
	}
	var writers []tableWriter
	for i, table := range Tables() {
		writers = append(writers, table.open(files[i], options))
	}
	for _, v := range s.Versions {
		keyed := keyVersion(s, v.Unpacked())
		for _, w := range writers {
			if err := w.add(keyed); err != nil {
				return err
			}
		}
	}
	for _, w := range writers {
		if err := w.finish(s); err != nil {
			return err
		}
	}
	return nil
}
