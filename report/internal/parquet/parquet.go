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
	// Write streams the table. With no rows it is still a whole file.
	Write func(io.Writer, *rows.Survey) error

	row reflect.Type
	key []string
}

// File is the table's place in a run folder.
func (t Table) File() string { return "parquet/" + t.Name + ".parquet" }

// Tables lists the tables.
func Tables() []Table {
	return []Table{
		table("runs", runRows, "run_id"),
		table("servers", serverRows, "run_id", "server_id"),
		table("tools", toolRows, "run_id", "tool_id"),
		table("parameters", parameterRows, "run_id", "tool_id", "position"),
		table("findings", findingRows, "run_id", "finding_id"),
		table("changes", changeRows, "run_id", "change_id"),
		table("relations", relationRows, "run_id", "server_id", "tool", "other", "kind", "parameter"),
		table("observations", observationRows, "run_id", "server_id", "position"),
	}
}

func table[Row any](name string, source func(*rows.Survey) iter.Seq[Row], key ...string) Table {
	return Table{
		Name:  name,
		Write: func(w io.Writer, s *rows.Survey) error { return write(w, source(s)) },
		row:   reflect.TypeFor[Row](),
		key:   key,
	}
}

const (
	// A row group is held in memory until it is complete.
	rowsPerGroup = 16 << 10
	rowsPerBatch = 128
)

// smallWindow is zstd with a window the size of a page. The stock codec sets
// aside 16 MB for each table that is being written.
type smallWindow struct {
	compress.Codec
	encoder *zstd.Encoder
}

func (c smallWindow) Encode(dst, src []byte) ([]byte, error) {
	return c.encoder.EncodeAll(src, dst[:0]), nil
}

func write[Row any](w io.Writer, source iter.Seq[Row]) error {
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
	out := parquet.NewGenericWriter[Row](w, options...)
	batch := make([]Row, 0, rowsPerBatch)
	for row := range source {
		if batch = append(batch, row); len(batch) == rowsPerBatch {
			if _, err := out.Write(batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	if _, err := out.Write(batch); err != nil {
		return err
	}
	return out.Close()
}
