package transcripts

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Entry is one act. The caller fills Actor to Txn, free of secrets; Append fills the rest.
type Entry struct {
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`

	Actor     string          `json:"actor"`
	Act       string          `json:"act"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Outcome   string          `json:"outcome"`
	Message   string          `json:"message,omitempty"`
	PlanID    string          `json:"plan_id,omitempty"`
	Txn       string          `json:"txn,omitempty"`

	// Prev is the Hash of the entry before, and empty in the first.
	Prev string `json:"prev"`
	Hash string `json:"hash"`
}

// Head identifies a chain up to one entry. The zero Head is the empty chain.
type Head struct {
	Seq  uint64 `json:"seq"`
	Hash string `json:"hash"`
}

// String spells the head as SEQ:HASH.
func (h Head) String() string { return strconv.FormatUint(h.Seq, 10) + ":" + h.Hash }

// ParseHead reads what Head.String wrote.
func ParseHead(text string) (Head, error) {
	number, hash, _ := strings.Cut(strings.TrimSpace(text), ":")
	seq, err := strconv.ParseUint(number, 10, 64)
	sum, hexErr := hex.DecodeString(hash)
	if err != nil || hexErr != nil || seq > 0 && len(sum) != sha256.Size || seq == 0 && hash != "" {
		return Head{}, fmt.Errorf(
			"%q is not a transcript head, which is a number, a colon and 64 hexadecimal digits", text,
		)
	}
	return Head{seq, hex.EncodeToString(sum)}, nil
}

// Head returns the head of the chain that ends with e.
func (e Entry) Head() Head { return Head{e.Seq, e.Hash} }

// Append returns e as the entry that follows head.
func Append(head Head, e Entry, now time.Time) (Entry, error) {
	e.Seq = head.Seq + 1
	e.Time = now.UTC()
	e.Prev = head.Hash
	// What is hashed must survive a trip through JSON unchanged.
	for _, text := range []*string{&e.Actor, &e.Act, &e.Outcome, &e.Message, &e.PlanID, &e.Txn} {
		*text = strings.ToValidUTF8(*text, "\uFFFD")
	}
	var err error
	e.Hash, err = e.sum()
	return e, err
}

// sum is SHA-256 over the members in order, each as its decimal length, a colon and its bytes.
// The arguments are hashed as encoding/json writes them, so spacing does not count.
func (e Entry) sum() (string, error) {
	var arguments []byte
	if len(e.Arguments) > 0 {
		var err error
		arguments, err = json.Marshal(e.Arguments)
		if err != nil {
			return "", fmt.Errorf("the arguments of %s are not JSON", e.Act)
		}
	}
	var text []byte
	for _, member := range []string{
		strconv.FormatUint(e.Seq, 10), e.Time.UTC().Format(time.RFC3339Nano),
		e.Actor, e.Act, string(arguments), e.Outcome, e.Message, e.PlanID, e.Txn, e.Prev,
	} {
		text = fmt.Appendf(text, "%d:%s", len(member), member)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:]), nil
}

// Break is the first place where a chain does not hold.
type Break struct {
	Seq     uint64
	Problem string
}

func (b *Break) Error() string { return fmt.Sprintf("transcript entry %d %s", b.Seq, b.Problem) }

// Verifier checks a chain, given its entries in order. Its errors are of type *Break.
type Verifier struct {
	// Anchors are heads that the chain must pass through.
	Anchors []Head
	head    Head
}

// Add checks the next entry.
func (v *Verifier) Add(e Entry) error {
	seq := v.head.Seq + 1
	sum, err := e.sum()
	switch {
	case err != nil || sum != e.Hash:
		return &Break{seq, "was altered"}
	case e.Seq != seq:
		return &Break{seq, "is missing"}
	case e.Prev != v.head.Hash:
		return &Break{seq, "does not follow the entry before it; one of the two was replaced"}
	}
	for _, anchor := range v.Anchors {
		if anchor.Seq == seq && anchor.Hash != e.Hash {
			return &Break{seq, "differs from the head that was kept; it or an earlier entry was rewritten"}
		}
	}
	v.head = e.Head()
	return nil
}

// End checks that the chain reached every anchor, and returns its head.
func (v *Verifier) End() (Head, error) {
	for _, anchor := range v.Anchors {
		if anchor.Seq > v.head.Seq {
			problem := fmt.Sprintf("is missing; the transcript once had %d entries", anchor.Seq)
			return v.head, &Break{v.head.Seq + 1, problem}
		}
	}
	return v.head, nil
}
