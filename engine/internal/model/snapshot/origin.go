package snapshot

// NodeOrigin is the source that one node was planned or applied with.
type NodeOrigin struct {
	// Fingerprint is the node's, keyed and shortened.
	Fingerprint string  `json:"fingerprint"`
	Quotes      []Quote `json:"quotes,omitempty"`
}

// Quote refers to the text of one declaration. Many nodes may share it, so the text is kept apart.
type Quote struct {
	// Path is that of its file, from the root.
	Path string `json:"path"`
	// Name tells it from the others in the file, and stays when it is edited or moves.
	Name string `json:"name"`
	Line int    `json:"line"`
	// ID is a keyed digest of the text before its secrets were masked.
	ID string `json:"id"`
}

// Key identifies the declaration through its versions.
func (q Quote) Key() string { return q.Path + "\n" + q.Name }
