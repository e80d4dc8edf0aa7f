package judge

import (
	"bytes"
	"encoding/json"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/policy/plaintext"
)

// ReadDocument reads a printed plan. It takes the first value, since a denied plan is printed with its error after it.
func ReadDocument(data []byte) (*report.Document, error) {
	const next = `Give what "plangate plan --json" prints.`
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, fault.New(fault.InvalidArgument, "Save it as UTF-8.", "the plan document is UTF-16, or is not text")
	}
	decoder := json.NewDecoder(bytes.NewReader(plaintext.Decode(data)))
	decoder.DisallowUnknownFields()
	var doc report.Document
	if err := decoder.Decode(&doc); err != nil {
		return nil, fault.New(fault.InvalidArgument, next, "this is not a plan document: %w", err)
	}
	if doc.Changes == nil {
		return nil, fault.New(fault.InvalidArgument, next, "this is not a plan document: it has no changes")
	}
	return &doc, nil
}
