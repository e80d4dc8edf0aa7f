package state

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/state/kv/sealed"
)

const formatVersion = 1

// Keys, and prefixes of keys. Values are JSON unless the comment says otherwise.
const (
	metaKey     = "meta"     // meta
	headKey     = "head"     // feedHead
	outputsKey  = "outputs"  // address to Output
	proposedKey = "proposed" // addresses that proposals declared, and that may have no record yet

	originKey      = "origin"      // Origin
	appliedTagsKey = "appliedtags" // a list of AppliedTags
	unfinishedKey  = "unfinished"  // empty; there from an encryption's commit until the old copies are gone

	recordPrefix = "record/" // + address: slot, in the encoding of codec.go
	feedPrefix   = "feed/"   // + number: the token before this commit, then an address

	runningPrefix     = "running/"     // + txn: holder
	claimPrefix       = "claim/"       // + txn: reservations.Locks
	turnsKey          = "turns"        // []Turn, oldest first
	reservationPrefix = "reservation/" // + actor: a list of storedReservation

	txnPrefix   = "txn/"   // + txn: Txn
	entryPrefix = "entry/" // + txn + "/" + address: journalEntry
	logPrefix   = "log/"   // + number: the id of a transaction, as text
	countsKey   = "counts" // counts

	planPrefix       = "plan/"       // + id: PlanHead
	planBodyPrefix   = "planbody/"   // + id: the caller's bytes
	largePlanPrefix  = "bigplan/"    // + id: in place of those, a count of parts; + id + "/" + number: one part
	planSourcePrefix = "plansource/" // + id: sourceIndex
	planOrderPrefix  = "planorder/"  // + number: the id of a plan, as text
	openPlansPrefix  = "openplans/"  // + actor: ids of plans neither approved nor run, oldest first
	blobPrefix       = "blob/"       // + hash: a file's bytes, or a list of fileRef
	haveBlobPrefix   = "haveblob/"   // + hash: empty; cheaper to look for than the blob

	originPrefix      = "origin/"      // + address: snapshot.NodeOrigin
	quotePrefix       = "quote/"       // + id: quotedText
	latestQuotePrefix = "latestquote/" // + the hash of its key: snapshot.Quote

	policyKey      = "policy"    // Policy
	approverPrefix = "approver/" // + name: Approver
	tokenPrefix    = "token/"    // + hash, or "limited/" + hash: Token

	invitationPrefix = "invitation/" // + hash: Invitation
	sitesKey         = "sites"       // []Site
	deliveriesKey    = "deliveries"  // []Delivery, oldest first

	transcriptHeadKey = "transcripthead" // transcripts.Head
	transcriptPrefix  = "transcript/"    // + number: transcripts.Entry
	gapPrefix         = "gap/"           // + id: how many calls of that gap the transcript accounts for
)

// layout says what an encrypted state shows of its keys. A prefix that is not listed has its names hidden.
var layout = sealed.Layout{
	Header:  metaKey,
	Ordered: []string{feedPrefix, logPrefix, planOrderPrefix, transcriptPrefix},
	Nested:  []string{entryPrefix},
}

const longestKeyName = 1000

// named makes a key from a user's text. A name that a backend could not index is
// replaced by its start and its hash, so values repeat their names.
func named[Name ~string](prefix string, name Name) string {
	if start := keyStart(string(name)); start != string(name) {
		return prefix + start + "#" + hashOf([]byte(name))
	}
	return prefix + string(name)
}

// keyStart is what the keys of a name, and of all names that continue it, begin with.
func keyStart(name string) string {
	return strings.ToValidUTF8(name[:min(len(name), longestKeyName)], "")
}

// numbered makes keys that sort as their numbers do.
func numbered(prefix string, n uint64) string { return fmt.Sprintf("%s%016x", prefix, n) }

func recordKey(a addr.Addr) string            { return named(recordPrefix, a) }
func entriesOf(txn string) string             { return named(entryPrefix, txn) + "/" }
func entryKey(txn string, a addr.Addr) string { return named(entriesOf(txn), a) }

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
