package lang

// Language is a front end: what the engine asks about a specification without evaluating it.
type Language interface {
	// IsSource reports whether a file of that name is written in the language.
	// Any other file of a snapshot is data that a source file embeds.
	IsSource(path string) bool
}
