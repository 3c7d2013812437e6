// Package parquet writes a survey as tables for analysis.
package parquet

import (
	"cmp"
	"io"
	"reflect"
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
	// Exactly one of these is set. A table with stream gets rows from each version as it is
	// graded. A table with write is written at the end, from the survey's summary.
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

func surveyTable[Row any](name string, eachRow func(*rows.Survey, func(Row)), key ...string) Table {
	return Table{Name: name, row: reflect.TypeFor[Row](), key: key, write: func(w io.Writer, s *rows.Survey) error {
		var err error
		out := parquet.NewGenericWriter[Row](w, options()...)
		eachRow(s, func(row Row) {
			if err == nil {
				_, err = out.Write([]Row{row})
			}
		})
		return cmp.Or(err, out.Close())
	}}
}

func versionTable[Row any](name string, appendRows func([]Row, keyedVersion) []Row, key ...string) Table {
	return Table{Name: name, row: reflect.TypeFor[Row](), key: key, stream: func(w io.Writer) (func(keyedVersion) error, func() error) {
		out := parquet.NewGenericWriter[Row](w, options()...)
		var reused []Row
		return func(v keyedVersion) error {
			reused = appendRows(reused[:0], v)
			_, err := out.Write(reused)
			return err
		}, out.Close
	}}
}

// Writer writes the tables. A table with no rows is still written as a valid file.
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

// NewWriter returns a writer for the survey that head describes. The servers come later,
// through Add, so head need not have any.
func NewWriter(head *rows.Survey, scratch *spool.Scratch) *Writer {
	w := &Writer{head, map[string]*stream{}}
	for _, table := range Tables() {
		if table.stream != nil {
			s := &stream{file: scratch.New()}
			add, finish := table.stream(s.file)
			s.add, s.finish = add, sync.OnceValue(func() error {
				s.add = nil // This frees the library's buffers while the other reports are written.
				return finish()
			})
			w.streams[table.Name] = s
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

// rowsPerGroup limits memory use, since a row group stays in memory until it is complete.
const rowsPerGroup = 4 << 10

// smallWindow is the zstd codec with a window about the size of a Parquet page. It saves
// memory, because the library's own codec reserves 16 MB.
type smallWindow struct {
	compress.Codec
	encoder *zstd.Encoder
}

func (c smallWindow) Encode(dst, src []byte) ([]byte, error) {
	return c.encoder.EncodeAll(src, dst[:0]), nil
}

// options are shared by all the tables, so that there is only one encoder.
var options = sync.OnceValue(func() []parquet.WriterOption {
	// NewWriter fails only on invalid options, and these are constants.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(512<<10),
		zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true))
	schemaVersion := strconv.Itoa(grading.SchemaVersion)
	return []parquet.WriterOption{
		parquet.Compression(smallWindow{&parquet.Zstd, encoder}),
		parquet.MaxRowsPerRowGroup(rowsPerGroup),
		parquet.KeyValueMetadata("mcpsurvey.schema_version", schemaVersion),
		parquet.CreatedBy("mcpsurvey", schemaVersion, "tables"),
		parquet.DataPageStatistics(false),
		// A page's minimum and maximum values would copy long texts into the file's footer,
		// and would speed up no query.
		parquet.SkipPageBounds("description"), parquet.SkipPageBounds("raw_json"), parquet.SkipPageBounds("message"),
	}
})
