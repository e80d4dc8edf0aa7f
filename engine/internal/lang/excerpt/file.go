package excerpt

import (
	"bytes"
	"encoding/json"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Cache keeps the sketches of the files that were quoted last. Its zero value is ready, and safe for concurrent use.
type Cache struct {
	once  sync.Once
	files *lru.Cache[[2]string, *file]
}

// file is a sketch with its indexes. It is immutable.
type file struct {
	*lang.Sketch
	// path starts at the root.
	path string
	data []byte
	// lineStarts holds the offset of each line.
	lineStarts []int
	byPath     map[string][]lang.Declaration
	// undivided holds the declarations that are quoted whole, in order.
	undivided []lang.Declaration
	names     map[lang.Span]string
	named     map[string]lang.Span
	defaults  map[lang.Span]string
	// isData is set on a file of data. No expression repeats it, and a review shows only the lines that changed.
	isData bool
	// opaque is set on such a file if it may be secret. A review says that it changed, and not how.
	opaque bool
}

// Prepare sketches a file that is likely to be quoted soon.
func (c *Cache) Prepare(quoter lang.Quoter, src *snapshot.Snapshot, path string) {
	c.sketched(quoter, src, path)
}

// sketched returns a source file of a snapshot, or nil if the language cannot quote it.
func (c *Cache) sketched(quoter lang.Quoter, src *snapshot.Snapshot, path string) *file {
	const cachedFiles = 128
	c.once.Do(func() { c.files, _ = lru.New[[2]string, *file](cachedFiles) }) // It fails only for a size below one.
	stored, found := src.File(path)
	if !found {
		return nil
	}
	key := [2]string{src.Rel(path), stored.Hash}
	f, cached := c.files.Get(key)
	if cached {
		return f
	}
	if sketch := quoter.Sketch(stored); sketch != nil && sketch.IsData {
		f = dataFile(src.Rel(path), stored.Data, false)
	} else if sketch != nil {
		f = newFile(src.Rel(path), stored.Data, sketch)
	}
	c.files.Add(key, f)
	return f
}

func joined(path []string) string { return strings.Join(path, "\x00") }

func newFile(path string, data []byte, sketch *lang.Sketch) *file {
	f := &file{
		Sketch: sketch, path: path, data: data, lineStarts: []int{0},
		byPath: map[string][]lang.Declaration{}, names: map[lang.Span]string{}, named: map[string]lang.Span{},
		defaults: map[lang.Span]string{},
	}
	for at, c := range data {
		if c == '\n' {
			f.lineStarts = append(f.lineStarts, at+1)
		}
	}
	slices.SortStableFunc(f.Declarations, func(a, b lang.Declaration) int { return a.Start - b.Start })
	slices.SortStableFunc(f.Mentions, func(a, b lang.Mention) int { return a.At - b.At })
	slices.SortFunc(f.Literals, func(a, b lang.Literal) int { return a.Start - b.Start })
	slices.SortFunc(f.Secrets, func(a, b lang.Span) int { return a.Start - b.Start })
	for _, d := range f.Declarations {
		path := joined(d.Path)
		f.names[d.Span] = strings.ReplaceAll(strings.Join(d.Path, "."), "\x00", "") + numbered(len(f.byPath[path]))
		f.named[f.names[d.Span]] = d.Span
		f.byPath[path] = append(f.byPath[path], d)
		if d.DefaultOf != "" {
			f.defaults[d.Span] = d.DefaultOf
		}
		if !d.Divided {
			f.undivided = append(f.undivided, d)
		}
	}
	return f
}

// numbered tells the later declarations of one path in a file from the first.
func numbered(earlier int) string {
	if earlier == 0 {
		return ""
	}
	return " " + strconv.Itoa(earlier+1)
}

// dataFile returns a file that source reads. Each line is a literal.
func dataFile(path string, data []byte, template bool) *file {
	sketch := &lang.Sketch{}
	if !template && (path == someFile || lang.MayHoldSecret(path, data)) {
		return &file{Sketch: sketch, path: path, data: data, lineStarts: []int{0}, isData: true, opaque: true}
	}
	// JSON gets a line for each member, so that an edit to one shows no other.
	var indented bytes.Buffer
	if !template && json.Indent(&indented, data, "", "  ") == nil {
		data = indented.Bytes()
	}
	at := 0
	for line := range bytes.Lines(data) {
		span := lang.Span{Start: at, End: at + len(line)}
		sketch.Literals = append(sketch.Literals, lang.Literal{Span: span, Text: string(line)})
		at = span.End
	}
	f := newFile(path, data, sketch)
	f.isData = !template
	return f
}

// line returns the number of the line that holds an offset.
func (f *file) line(offset int) int { return sort.SearchInts(f.lineStarts, offset+1) }

// declaring returns the declarations that may set what is at a path, or a part of it.
func (f *file) declaring(path []string) (spans []lang.Span) {
	for depth := range path {
		for _, d := range f.byPath[joined(append(path[:depth:depth], lang.AnyLabel))] {
			spans = append(spans, d.Span)
		}
		for _, d := range f.byPath[joined(path[:depth+1])] {
			if !d.Divided || depth+1 == len(path) {
				spans = append(spans, d.Span)
			}
		}
	}
	return spans
}

// around returns the undivided declaration that holds an offset.
func (f *file) around(offset int) (lang.Span, bool) {
	after := sort.Search(len(f.undivided), func(i int) bool { return f.undivided[i].Start > offset })
	if after == 0 || f.undivided[after-1].End <= offset {
		return lang.Span{}, false
	}
	return f.undivided[after-1].Span, true
}

// within returns those of some items, sorted by their offsets, that start in a span.
func within[T any](items []T, span lang.Span, offset func(T) int) []T {
	start := sort.Search(len(items), func(i int) bool { return offset(items[i]) >= span.Start })
	end := sort.Search(len(items), func(i int) bool { return offset(items[i]) >= span.End })
	return items[start:max(start, end)]
}

// Piece is a stretch of one file.
type Piece struct {
	file *file
	span lang.Span
}

func (p Piece) mentions() []lang.Mention {
	return within(p.file.Mentions, p.span, func(m lang.Mention) int { return m.At })
}

func (p Piece) literals() []lang.Literal {
	return within(p.file.Literals, p.span, func(l lang.Literal) int { return l.Start })
}

func (p Piece) lines() (first, last int) {
	return p.file.line(p.span.Start), p.file.line(max(p.span.Start, p.span.End-1))
}

func (p Piece) holds(other Piece) bool { return p.file == other.file && p.span.Holds(other.span) }

// indentation returns the white space that the piece's first line begins with.
func (p Piece) indentation() string {
	first, _ := p.lines()
	before := p.file.data[p.file.lineStarts[first-1]:p.span.Start]
	return string(before[:len(before)-len(bytes.TrimLeft(before, " \t"))])
}
