package manifest

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Neither can fail with these options. Both are safe for concurrent use.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(256<<10), zstd.WithEncoderCRC(false))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
	scratch = sync.Pool{New: func() any { return new([]byte) }}
)

// Pack compresses the tools' text, which is most of a large survey's memory.
// Each tool's Raw, InputSchema and Description are then empty, and Unpacked has
// them. Encoding, grading, comparing and a survey's reports take a packed
// manifest as they would a whole one; nothing else does.
func (m *Manifest) Pack() {
	if m.Packed != nil || len(m.Tools) == 0 {
		return
	}
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	plain := (*buffer)[:0]
	// What stays is copied, or it would keep the whole file in memory.
	m.Server, m.Version, m.Tools = strings.Clone(m.Server), strings.Clone(m.Version), slices.Clone(m.Tools)
	for i := range m.Tools {
		t := &m.Tools[i]
		plain = appendPart(plain, string(t.Raw), "")
		plain = appendPart(plain, string(t.InputSchema), string(t.Raw))
		plain = appendPart(plain, t.Description, string(t.Raw))
		t.Name, t.Title, t.Raw, t.InputSchema, t.Description = strings.Clone(t.Name), strings.Clone(t.Title), "", "", ""
	}
	m.Packed, *buffer = slices.Clone(packer().EncodeAll(plain, nil)), plain
}

// Unpacked returns m if it is not packed, and otherwise a copy with whole tools.
func (m *Manifest) Unpacked() *Manifest {
	if m.Packed == nil {
		return m
	}
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	plain, err := unpacker().DecodeAll(m.Packed, (*buffer)[:0])
	if err != nil {
		panic("manifest: Packed was not made by Pack: " + err.Error())
	}
	*buffer = plain
	whole := *m
	whole.Packed, whole.Tools = nil, slices.Clone(m.Tools)
	parts := partReader{bytes: plain, text: string(plain)}
	for i := range whole.Tools {
		t, raw := &whole.Tools[i], parts.next("")
		t.Raw, t.InputSchema, t.Description = JSON(raw), JSON(parts.next(raw)), parts.next(raw)
	}
	return &whole
}

// appendPart writes part's length and its place in raw, or -1 and then part
// itself if raw does not hold it.
func appendPart(out []byte, part, raw string) []byte {
	at := strings.Index(raw, part)
	out = binary.AppendVarint(binary.AppendVarint(out, int64(len(part))), int64(at))
	if at < 0 {
		out = append(out, part...)
	}
	return out
}

// partReader reads what appendPart wrote. Its bytes and text are the same.
type partReader struct {
	bytes []byte
	text  string
	at    int
}

func (r *partReader) number() int {
	n, size := binary.Varint(r.bytes[r.at:])
	r.at += size
	return int(n)
}

func (r *partReader) next(raw string) string {
	length, at := r.number(), r.number()
	if at >= 0 {
		return raw[at : at+length]
	}
	r.at += length
	return r.text[r.at-length : r.at]
}
