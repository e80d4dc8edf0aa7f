package snapshot

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
)

// LookupKind says what a Lookup asks.
type LookupKind string

// The questions that an evaluation can ask about the disk.
const (
	// Content puts the file itself into the snapshot.
	Content LookupKind = "content"
	// Presence asks whether there is such a file.
	Presence LookupKind = "presence"
	// Checksum asks for the file's digest by the algorithm that Pattern names, so that it need not be kept.
	Checksum LookupKind = "checksum"
	// Listing asks for the files beneath a directory that match Pattern.
	Listing LookupKind = "listing"
	// Sources puts a directory's source files into the snapshot, with all that they call for.
	Sources LookupKind = "sources"
)

// Lookup is a question about the disk that only evaluating the source can raise, such as the content
// of "${path.module}/${var.name}.json".
type Lookup struct {
	Kind LookupKind `json:"kind"`
	// Path is clean and has slashes. It starts at the root, unless it is absolute. It may hold a secret.
	Path    string `json:"path"`
	Pattern string `json:"pattern,omitempty"`
}

// Answer is what the disk said to a Lookup.
type Answer struct {
	Lookup
	// Missing is set if there is no such file. Problem says why there is no answer otherwise.
	Missing bool   `json:"missing,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Hash is the Checksum in hexadecimal, or the Hash of the Content.
	Hash  string   `json:"hash,omitempty"`
	Names []string `json:"names,omitempty"`
}

// AnswersPath is where a snapshot keeps its answers. No file on disk is ever read from there.
const AnswersPath = ".plangate/answers.json"

// ContentPath is where a snapshot keeps the Content with that Hash, apart from its source files.
func ContentPath(hash string) string { return ".plangate/content/" + hash }

// AnswersFile returns the file that keeps answers in a snapshot.
func AnswersFile(answers []Answer) File {
	sorted := slices.SortedFunc(slices.Values(answers), func(a, b Answer) int { return a.Compare(b.Lookup) })
	data, _ := json.Marshal(sorted) // Strings always marshal.
	return File{Path: AnswersPath, Hash: Hash(data), Data: data}
}

// Answers returns the answers that the snapshot holds, in order.
func (s *Snapshot) Answers() []Answer {
	var answers []Answer
	if file, ok := s.File(AnswersPath); ok {
		_ = json.Unmarshal(file.Data, &answers) // AnswersFile wrote it.
	}
	return answers
}

// Lookups returns the questions that the snapshot answers, in order.
func (s *Snapshot) Lookups() []Lookup {
	var lookups []Lookup
	for _, answer := range s.Answers() {
		lookups = append(lookups, answer.Lookup)
	}
	return lookups
}

// Contents yields the content of each file that the lookups asked for, and that could be read.
func (s *Snapshot) Contents(lookups []Lookup) iter.Seq2[Lookup, []byte] {
	asked := map[Lookup]bool{}
	for _, lookup := range lookups {
		asked[lookup] = lookup.Kind == Content
	}
	return func(yield func(Lookup, []byte) bool) {
		for _, answer := range s.Answers() {
			file, held := s.File(ContentPath(answer.Hash))
			if held && asked[answer.Lookup] && !yield(answer.Lookup, file.Data) {
				return
			}
		}
	}
}

// Compare orders lookups by path.
func (l Lookup) Compare(other Lookup) int {
	return cmp.Or(
		cmp.Compare(l.Path, other.Path), cmp.Compare(l.Kind, other.Kind), cmp.Compare(l.Pattern, other.Pattern))
}
