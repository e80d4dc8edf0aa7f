package tools

import (
	"encoding/json"
)

const (
	// pagingBytes is the room that a page keeps for its cursor and its notes on cuts.
	pagingBytes = 2048
	// batchSize is how many items are asked of the engine for one page.
	batchSize = 200
)

// paging is part of every result that can outgrow the limit.
type paging struct {
	NextCursor string   `json:"next_cursor,omitempty"`
	Cut        []string `json:"cut,omitempty"`
}

// note records cuts, as far as pagingBytes has room.
func (p *paging) note(cuts []string) { p.Cut = firstNotes(append(p.Cut, cuts...)) }

// batch returns the Limit of an engine request that lists items.
func (c call) batch() int {
	if c.whole {
		return 0
	}
	return batchSize
}

// room returns the bytes that are left for items on a page that already holds head.
func (c call) room(head any) int { return c.limits.ResultBytes - pagingBytes - size(head) }

// size counts the bytes of a value's JSON.
func size(value any) int {
	data, err := json.Marshal(value)
	if err != nil {
		return 0 // Encoding the whole result reports the error.
	}
	return len(data)
}

// fill returns the leading items that fit in room. A first item that does not fit is shortened.
func fill[T any](items []T, room int, name string, into *paging) []T {
	return fillWith(items, room, name, into, func(item T) T { return item })
}

// fillWith is fill for items that are shown through a view, which is made only of those that are needed.
func fillWith[T, View any](items []T, room int, name string, into *paging, view func(T) View) []View {
	page := []View{}
	for _, item := range items {
		shown := view(item)
		need := size(shown) + 1
		if need > room && len(page) > 0 {
			break
		}
		if need > room {
			short, cuts := shrink(shown, room, name+"[0]")
			into.note(cuts)
			return append(page, short)
		}
		page = append(page, shown)
		room -= need
	}
	return page
}

// from returns the items that a cursor has not passed.
func from[T any](items []T, at cursor) []T { return items[min(at.offset, len(items)):] }

// advance sets the cursor that follows a page of shown items, if any of the total are left.
func (p *paging) advance(at cursor, listing string, shown, total int) {
	at.listing = listing
	at.offset += shown
	if at.offset < total {
		p.NextCursor = at.String()
	}
}

func (c call) headBytes() int { return c.limits.ResultBytes / 4 }

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
