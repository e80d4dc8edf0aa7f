package tools

import (
	"context"

	"github.com/plangate/plangate/engine"
)

const recordsListing = "records"

var stateTool = define(Tool{
	Name:  "state",
	Title: "Read the state",
	Description: "List what plangate has recorded for each resource: " +
		"attributes, revision, the author of its configuration and drift mark. " +
		"Secrets are masked. It reads no provider; use drift for that. " +
		"Long values are cut in a listing; ask for one address to see more of them.",
	ReadOnly: true, Idempotent: true,
}, fetchRecords, presentRecords)

type stateInput struct {
	Addr  text `json:"addr,omitempty" jsonschema:"List only the records at or beneath this address."`
	Brief flag `json:"brief,omitempty" jsonschema:"Only addresses and types: addresses takes the place of records."`
	continuation
}

type recordsPage struct {
	Records   []engine.Record `json:"records"`
	Addresses []recordName    `json:"addresses,omitzero"`
	paging
}

type recordName struct {
	Addr string `json:"addr"`
	Type string `json:"type"`
}

// batch returns how many records to ask for. A page has room for many more of their names.
func (in stateInput) batch() int {
	if in.Brief {
		return 4 * batchSize
	}
	return batchSize
}

func fetchRecords(ctx context.Context, c call, in stateInput) ([]engine.Record, error) {
	if err := c.checkCursor(ctx, in.Cursor, recordsListing, in.Addr); err != nil {
		return nil, err
	}
	request := engine.RecordsRequest{Addr: string(in.Addr), After: in.Cursor.key}
	if !c.whole {
		request.Limit = in.batch()
	}
	return c.engine.Records(ctx, c.caller, request)
}

func presentRecords(c call, in stateInput, records []engine.Record) (page recordsPage) {
	longestAddr := 0
	for _, record := range records {
		longestAddr = max(longestAddr, len(record.Addr))
	}
	room := c.room(page) - 4*longestAddr // The cursor spells two addresses.
	listed := records[:min(len(records), in.batch()-1)]
	if in.Brief {
		page.Records = []engine.Record{}
		page.Addresses = fillWith(listed, room, "addresses", &page.paging,
			func(record engine.Record) recordName { return recordName{record.Addr, record.Type} })
	} else {
		page.Records = fillWith(listed, room, "records", &page.paging, func(record engine.Record) engine.Record {
			most := briefValueBytes
			if len(records) == 1 {
				most = valueLimit(room-pagingBytes, record.Attributes)
			}
			record.Attributes = cutValues(record.Attributes, most)
			return record
		})
	}
	if shown := len(page.Records) + len(page.Addresses); shown < len(records) {
		page.NextCursor = cursor{listing: recordsListing, key: records[shown-1].Addr, scope: string(in.Addr)}.String()
	}
	return page
}
