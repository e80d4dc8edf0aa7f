package limits

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// checkNewData refuses a new file of data that the proposed source does not use, since no change would show it.
func (c *Checker) checkNewData() error {
	src := c.Input.Source
	for _, name := range c.NewData {
		isEmbedded := slices.ContainsFunc(src.Files, func(file snapshot.File) bool {
			return src.Rel(file.Path) == name
		})
		isRead := slices.ContainsFunc(src.Lookups(), func(l snapshot.Lookup) bool {
			return l.Path == name && (l.Kind == snapshot.Content || l.Kind == snapshot.Checksum)
		})
		if !isEmbedded && !isRead {
			return fault.New(fault.InvalidArgument, "Propose it together with the source that uses it.",
				"files: %q cannot be proposed: the specification neither embeds nor reads it", name)
		}
	}
	return nil
}

// dataDoubt asks for a human if a proposal creates a file of data. Other programs may take it for theirs,
// as make does a Makefile, and no policy sees it.
func (c *Checker) dataDoubt() string {
	if len(c.NewData) == 0 {
		return ""
	}
	return "they create " + c.NewData[0] + ", which is not source"
}
