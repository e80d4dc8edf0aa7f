package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/plangate/plangate/engine"
)

const (
	sessionLifetime = 12 * time.Hour
	// nonceLifetime is how long a person has to answer the browser's question.
	nonceLifetime = 10 * time.Minute
	// keyHeader carries a session's key.
	keyHeader = "Plangate-Key"
)

// session is one signed-in browser.
type session struct {
	id string
	// key must come with every request that changes something. The page keeps it in the browser's storage.
	// Unlike the cookie, that is not shared with whatever listens on another port of the same host.
	key    string
	caller engine.Caller
	// visitor is nil for the user of plangate ui.
	visitor *engine.Visitor
	expires time.Time
}

// sessions are kept in memory: after a restart, people sign in again.
type sessions struct {
	cookie http.Cookie
	// nonceKey seals the nonces, so that a stranger who asks for many makes the server remember nothing.
	nonceKey []byte

	mu   sync.Mutex
	open map[string]*session // by id; guarded by mu
	// spent holds the nonces that opened a session, until they lapse.
	spent map[string]time.Time // guarded by mu
}

func newSessions(origin string) sessions {
	// Lax, so that a link from a chat opens signed in. No request that changes anything relies on the cookie alone.
	cookie := http.Cookie{Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	hash := sha256.Sum256([]byte(origin))
	cookie.Name = fmt.Sprintf("plangate-%x", hash[:4])
	if strings.HasPrefix(origin, "https:") {
		cookie.Name = "__Host-" + cookie.Name
		cookie.Secure = true
	}
	return sessions{
		cookie: cookie, nonceKey: []byte(rand.Text()), open: map[string]*session{}, spent: map[string]time.Time{},
	}
}

// opened is the answer to a request that signs in.
type opened struct {
	Key string `json:"key"`
}

func (s *sessions) start(w http.ResponseWriter, caller engine.Caller, visitor *engine.Visitor) opened {
	now := time.Now()
	started := &session{
		id: rand.Text(), key: rand.Text(), caller: caller, visitor: visitor, expires: now.Add(sessionLifetime),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.open, func(_ string, other *session) bool { return now.After(other.expires) })
	s.open[started.id] = started

	cookie := s.cookie
	cookie.Value = started.id
	cookie.MaxAge = int(sessionLifetime.Seconds())
	http.SetCookie(w, &cookie)
	return opened{Key: started.key}
}

// find returns the request's session, or nil.
func (s *sessions) find(r *http.Request) *session {
	cookie, err := r.Cookie(s.cookie.Name)
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.open[cookie.Value]
	if found == nil || time.Now().After(found.expires) {
		return nil
	}
	return found
}

func (s *sessions) end(ended *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, ended.id)
}

// newNonce returns "EXPIRY.RANDOM.SEAL".
func (s *sessions) newNonce() string {
	return s.sealed(fmt.Sprintf("%d.%s", time.Now().Add(nonceLifetime).Unix(), rand.Text()))
}

func (s *sessions) sealed(text string) string {
	seal := hmac.New(sha256.New, s.nonceKey)
	seal.Write([]byte(text))
	return fmt.Sprintf("%s.%x", text, seal.Sum(nil))
}

// spend reports whether a nonce is ours, in time and unused. It is used from then on.
func (s *sessions) spend(nonce string) bool {
	parts := strings.Split(nonce, ".")
	if len(parts) != 3 || !hmac.Equal([]byte(nonce), []byte(s.sealed(parts[0]+"."+parts[1]))) {
		return false
	}
	seconds, err := strconv.ParseInt(parts[0], 10, 64)
	now, expires := time.Now(), time.Unix(seconds, 0)
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.spent, func(_ string, lapses time.Time) bool { return now.After(lapses) })
	_, used := s.spent[nonce]
	if err != nil || used || now.After(expires) {
		return false
	}
	s.spent[nonce] = expires
	return true
}
