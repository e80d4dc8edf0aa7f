package render

import (
	"fmt"

	"github.com/plangate/plangate/engine"
)

// Imported says what state import did.
func (s Style) Imported(file *engine.StateFile) string {
	p := s.page()
	p.linef(plain, "Imported %s.", contentOf(file))
	p.warnings(file.Warnings)
	p.gap()
	p.linef(green, `Run "%s plan" to compare them with the source. From now on, apply with only one program.`,
		s.Program)
	return p.String()
}

// Exported says what state export wrote to a file.
func (s Style) Exported(file *engine.StateFile, name string) string {
	p := s.page()
	p.linef(plain, "Exported %s to %s. It holds secrets in the clear.", contentOf(file), name)
	p.warnings(file.Warnings)
	return p.String()
}

// Warnings writes warnings alone, for a command whose output is a file's content.
func (s Style) Warnings(warnings []string) string {
	p := s.page()
	p.warnings(warnings)
	return p.String()
}

func contentOf(file *engine.StateFile) string {
	return fmt.Sprintf("%s, %s and %s (serial %d)",
		Count(file.Resources, "resource"), Count(file.DataSources, "data source"), Count(file.Outputs, "output"),
		file.Serial)
}
