package tools

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"hash/crc32"
	"strconv"
	"strings"
)

// cursor is a place in a paged result. It grants nothing: the engine checks what it names
// as it would an argument. Its checksum only catches a cursor that was copied wrongly.
type cursor struct {
	// listing is the kind of result that the cursor belongs to.
	listing string
	// key identifies the result, or the last item that was given.
	key string
	// scope is the argument that narrowed the result.
	scope string
	// offset counts the items, or the bytes of text, that were given.
	offset int
}

// continuation is the argument of every tool that pages.
type continuation struct {
	Cursor cursor `json:"cursor,omitzero" jsonschema:"The next_cursor of the page before. Repeat the other arguments."`
}

// String spells a cursor so that a model can copy it.
func (c cursor) String() string {
	payload := mustEncode([]string{c.listing, c.key, c.scope, strconv.Itoa(c.offset)})
	return base64.RawURLEncoding.EncodeToString(payload) + "." + checksum(payload)
}

func checksum(payload []byte) string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE(payload)), 36)
}

func (c *cursor) decode(value json.RawMessage) error {
	spelt, ok := asString(value)
	if ok && spelt == "" {
		return nil
	}
	damaged := errors.New("is not a next_cursor that this server gave; copy it exactly, or leave it out to start again")
	encoded, sum, _ := strings.Cut(spelt, ".")
	payload, err := base64.RawURLEncoding.DecodeString(encoded)
	var fields []string
	if err != nil || sum != checksum(payload) || json.Unmarshal(payload, &fields) != nil || len(fields) != 4 {
		return damaged
	}
	offset, err := strconv.ParseUint(fields[3], 10, 31)
	if err != nil || fields[0] == "" {
		return damaged
	}
	*c = cursor{listing: fields[0], key: fields[1], scope: fields[2], offset: int(offset)}
	return nil
}

func (c cursor) given() bool { return c.listing != "" }

// checkCursor refuses a cursor that was given for another kind of result, or for another scope.
func (c call) checkCursor(ctx context.Context, at cursor, listing string, scope text) error {
	if at.given() && (at.listing != listing || at.scope != string(scope)) {
		return c.refuseCursor(ctx, "belongs to a call with another tool or other arguments")
	}
	return nil
}

func (c call) refuseCursor(ctx context.Context, problem string) error {
	return c.refuse(ctx, badArgument(c.caller.Command, "cursor", errors.New(problem+"; leave it out to start again")))
}
