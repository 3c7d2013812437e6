// Package parquet writes a survey as tables for analysis.
package parquet

import (
	"cmp"
	"io"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report/internal/rows"
	"github.com/mcpsurvey/mcpsurvey/report/internal/spool"
)

// Table is one Parquet file.
type Table struct {
	Name string

	row reflect.Type
	key []string
	// A table's rows come either from each version as it is graded, or at the end
	// from the summary of the survey. One of these is nil.
	stream func(io.Writer) (add func(keyedVersion) error, finish func() error)
	write  func(io.Writer, *rows.Survey) error
}

// File is the table's place in a run folder.
func (t Table) File() string { return "parquet/" + t.Name + ".parquet" }

// Tables lists the tables.
func Tables() []Table {
	return []Table{
		surveyTable("runs", runRows, "run_id"),
		surveyTable("servers", serverRows, "run_id", "server_id"),
		versionTable("tools", toolRows, "run_id", "tool_id"),
		versionTable("parameters", parameterRows, "run_id", "tool_id", "position"),
		versionTable("findings", findingRows, "run_id", "finding_id"),
		surveyTable("changes", changeRows, "run_id", "change_id"),
		versionTable("relations", relationRows, "run_id", "server_id", "tool", "other", "kind", "parameter"),
		versionTable("observations", observationRows, "run_id", "server_id", "position"),
		versionTable("history", historyRows, "run_id", "span_id"),
		surveyTable("estimates", estimateRows, "run_id", "measure", "unit", "group"),
	}
}

func surveyTable[Row any](name string, rowsOf func(*rows.Survey) []Row, key ...string) Table {
	return Table{Name: name, row: reflect.TypeFor[Row](), key: key, write: func(w io.Writer, s *rows.Survey) error {
		out := parquet.NewGenericWriter[Row](w, options()...)
		return cmp.Or(writeRows(out, rowsOf(s)), out.Close())
	}}
}

func versionTable[Row any](name string, appendRows func([]Row, keyedVersion) []Row, key ...string) Table {
	return Table{Name: name, row: reflect.TypeFor[Row](), key: key, stream: func(w io.Writer) (func(keyedVersion) error, func() error) {
		out := parquet.NewGenericWriter[Row](w, options()...)
		var reused []Row
		return func(v keyedVersion) error {
			reused = appendRows(reused[:0], v)
			return writeRows(out, reused)
		}, out.Close
	}}
}

// writeRows hands over two rows at a time. Given more, parquet-go v0.32 can write an
// empty value in place of a null, as it does for the last of null, value, null.
func writeRows[Row any](out *parquet.GenericWriter[Row], all []Row) error {
	for pair := range slices.Chunk(all, 2) {
		if _, err := out.Write(pair); err != nil {
			return err
		}
	}
	return nil
}

// Writer writes the tables. One with no rows is still a whole file.
type Writer struct {
	head    *rows.Survey
	streams map[string]*stream
}

// stream is a table that is being filled version by version.
type stream struct {
	file   *spool.Spool
	add    func(keyedVersion) error
	finish func() error
	err    error
}

// NewWriter takes a survey that needs no servers.
func NewWriter(head *rows.Survey, scratch *spool.Scratch) *Writer {
	w := &Writer{head, map[string]*stream{}}
	for _, table := range Tables() {
		if table.stream != nil {
			file := scratch.New()
			add, finish := table.stream(file)
			w.streams[table.Name] = &stream{file: file, add: add, finish: sync.OnceValue(finish)}
		}
	}
	return w
}

// Add appends the rows of each of a server's versions.
func (w *Writer) Add(server *rows.Server) {
	for _, v := range server.History {
		keyed := keyVersion(w.head, v)
		for _, table := range w.streams {
			table.err = cmp.Or(table.err, table.add(keyed))
		}
	}
}

// Write writes one table, once every server of s has been added.
func (w *Writer) Write(out io.Writer, s *rows.Survey, table Table) error {
	if table.write != nil {
		return table.write(out, s)
	}
	filled := w.streams[table.Name]
	if err := cmp.Or(filled.err, filled.finish()); err != nil {
		return err
	}
	_, err := io.Copy(out, filled.file.Reader())
	return err
}

// rowsPerGroup bounds memory, since a row group is held until it is complete.
const rowsPerGroup = 16 << 10

// smallWindow is zstd with a window the size of a page. The stock codec sets
// aside 16 MB.
type smallWindow struct {
	compress.Codec
	encoder *zstd.Encoder
}

func (c smallWindow) Encode(dst, src []byte) ([]byte, error) {
	return c.encoder.EncodeAll(src, dst[:0]), nil
}

// options are shared by all the tables, so that there is only one encoder.
var options = sync.OnceValue(func() []parquet.WriterOption {
	// These options are constants, and valid.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(512<<10), zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true))
	schemaVersion := strconv.Itoa(grading.SchemaVersion)
	return []parquet.WriterOption{
		parquet.Compression(smallWindow{&parquet.Zstd, encoder}),
		parquet.MaxRowsPerRowGroup(rowsPerGroup),
		parquet.KeyValueMetadata("mcpsurvey.schema_version", schemaVersion),
		parquet.CreatedBy("mcpsurvey", schemaVersion, "tables"),
		parquet.DataPageStatistics(false),
		// Bounds would copy whole texts into the footer, and help no query.
		parquet.SkipPageBounds("description"), parquet.SkipPageBounds("raw_json"), parquet.SkipPageBounds("message"),
	}
})
