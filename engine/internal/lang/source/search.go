package source

import (
	"regexp"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Match is a stretch of a file, exactly as the file has it.
type Match struct {
	Path string `json:"path"`
	// Line is the number of its first line.
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Search returns the lines that hold a text, in any case. It gives a long line only around its match.
func Search(files []snapshot.File, search string) []Match {
	const around = 150
	found := []Match{}
	pattern, err := regexp.Compile(`(?i)` + regexp.QuoteMeta(search))
	if err != nil {
		return found // It is not text, so no file has it.
	}
	for _, file := range files {
		number := 0
		for line := range strings.Lines(string(file.Data)) {
			number++
			line = strings.TrimRight(line, "\r\n")
			if span := pattern.FindStringIndex(line); span != nil {
				line = line[max(0, span[0]-around):min(len(line), span[1]+around)]
				found = append(found, Match{Path: file.Path, Line: number, Text: strings.ToValidUTF8(line, "")})
			}
		}
	}
	return found
}
