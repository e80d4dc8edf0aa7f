package config

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
)

// piece is a stretch of a file in the native syntax that means the same whatever valid text is around it.
// A file is cut before each block that starts a line, so most pieces are one block.
type piece struct {
	size int
	// items counts those of the file that are in it.
	items int
}

var (
	newline       = []byte("\n")
	byteOrderMark = []byte("\ufeff")
)

// addBlocks takes the blocks of the text from the byte start up to end.
func (f *File) addBlocks(blocks hcl.Blocks, start, end int) {
	before := len(f.items)
	cutAt := func(next int) {
		if next > start {
			f.pieces = append(f.pieces, piece{next - start, len(f.items) - before})
			start = next
			before = len(f.items)
		}
	}
	for _, block := range blocks {
		if at := block.TypeRange.Start.Byte; bytes.HasSuffix(f.data[:at], newline) {
			cutAt(at)
		}
		f.add(block)
	}
	cutAt(end)
}

// run is some consecutive pieces at one end of a file.
type run struct{ pieces, size, items int }

func (r run) with(p piece) run { return run{r.pieces + 1, r.size + p.size, r.items + p.items} }

// sameHead returns the pieces that data starts with too.
func (f *File) sameHead(data []byte) (head run) {
	for _, p := range f.pieces {
		text := f.data[head.size:][:p.size]
		if !bytes.HasSuffix(text, newline) || !bytes.HasPrefix(data[head.size:], text) {
			break
		}
		head = head.with(p)
	}
	return head
}

// sameTail returns the pieces after the head that data ends with too, on the same lines.
func (f *File) sameTail(data []byte, head run) (tail run) {
	if bytes.Count(data, newline) != bytes.Count(f.data, newline) {
		return run{}
	}
	for _, p := range slices.Backward(f.pieces[head.pieces:]) {
		longer := tail.with(p)
		text := f.data[len(f.data)-longer.size:][:p.size]
		start := len(data) - longer.size
		if start < head.size || !bytes.HasSuffix(data[:start], newline) || !bytes.HasPrefix(data[start:], text) {
			break
		}
		tail = longer
	}
	return tail
}

// edited returns the next version of a file, and parses only the pieces that differ.
// It returns nil if anything is amiss, so that mistakes are always found in the whole text.
func (f *File) edited(data []byte) *File {
	// A byte-order mark is skipped at the start of any text that is parsed, and is a mistake anywhere else.
	if hclfiles.IsJSON(f.Name) || len(f.Problems) > 0 || bytes.Contains(data, byteOrderMark) {
		return nil
	}
	head := f.sameHead(data)
	tail := f.sameTail(data, head)
	start := hcl.Pos{Byte: head.size, Line: 1 + bytes.Count(data[:head.size], newline), Column: 1}
	end := len(data) - tail.size
	between, diags := hclsyntax.ParseConfig(data[start.Byte:end], f.Name, start)
	if len(diags) > 0 {
		return nil
	}
	content, diags := between.Body.Content(fileSchema)
	next := &File{
		Name: f.Name, Problems: diags, Parsed: end - start.Byte, data: data,
		pieces: slices.Clone(f.pieces[:head.pieces]), items: slices.Clone(f.items[:head.items]),
	}
	next.addBlocks(content.Blocks, start.Byte, end)
	if len(next.Problems) > 0 {
		return nil
	}
	reuse(next.items[head.items:], f.items[head.items:len(f.items)-tail.items])
	next.pieces = append(next.pieces, f.pieces[len(f.pieces)-tail.pieces:]...)
	next.items = append(next.items, f.items[len(f.items)-tail.items:]...)
	return next
}
