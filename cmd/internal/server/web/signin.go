package web

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"sync/atomic"

	"github.com/plangate/plangate/engine"
)

var errSignedOut = engine.NewError(engine.Forbidden, "Reload the page, and sign in.", "you are not signed in")

// sessionOf returns who sent a request. A session ends as soon as its approver is taken off the list.
func (s *Site) sessionOf(r *http.Request) (*session, error) {
	found := s.sessions.find(r)
	if found == nil {
		return nil, errSignedOut
	}
	if found.visitor == nil {
		return found, nil
	}
	listed, err := s.front.Engine.IsApprover(r.Context(), *found.visitor)
	if err != nil {
		return nil, s.vague(err)
	}
	if !listed {
		s.sessions.end(found)
		return nil, errSignedOut
	}
	return found, nil
}

// vague keeps from someone who has shown no right to it any error that may describe the state.
func (s *Site) vague(err error) error {
	failure := engine.AsError(err, engine.StateError)
	if failure.Name == engine.Forbidden || failure.Name == engine.InvalidArgument {
		return failure
	}
	s.front.Logger.Error("a visitor could not be checked", "error", failure)
	return engine.NewError(engine.StateError, "Try again later, or tell the operator.",
		"the server cannot read its state just now")
}

func (s *Site) admit(w http.ResponseWriter, visitor *engine.Visitor) opened {
	return s.sessions.start(w, engine.Caller{Actor: visitor.Name, Command: "review page"}, visitor)
}

// proof is what a browser sends in order to enrol or sign in.
type proof struct {
	// Secret is an invitation's, a one-time link's, or the nonce of a sign-in.
	Secret string `json:"secret"`
	// Credential is the browser's PublicKeyCredential.
	Credential json.RawMessage `json:"credential"`
}

func (s *Site) beginEnrolment(_ http.ResponseWriter, r *http.Request, given proof) (*engine.Enrolment, error) {
	enrolment, err := s.front.Engine.BeginEnrolment(r.Context(), given.Secret)
	if err != nil {
		return nil, s.vague(err)
	}
	return enrolment, nil
}

func (s *Site) enrol(w http.ResponseWriter, r *http.Request, given proof) (opened, error) {
	visitor, err := s.front.Engine.Enrol(r.Context(), given.Secret, s.origin, given.Credential)
	if err != nil {
		return opened{}, s.vague(err)
	}
	return s.admit(w, visitor), nil
}

type signInQuestion struct {
	Nonce     string `json:"nonce"`
	Challenge []byte `json:"challenge"`
}

func (s *Site) beginSignIn(http.ResponseWriter, *http.Request, struct{}) (signInQuestion, error) {
	nonce := s.sessions.newNonce()
	return signInQuestion{Nonce: nonce, Challenge: engine.SignInChallenge(nonce)}, nil
}

func (s *Site) signIn(w http.ResponseWriter, r *http.Request, given proof) (opened, error) {
	fresh := func() bool { return s.sessions.spend(given.Secret) }
	visitor, err := s.front.Engine.SignIn(r.Context(), given.Secret, given.Credential, fresh)
	if err != nil {
		return opened{}, s.vague(err)
	}
	return s.admit(w, visitor), nil
}

func (s *Site) signOut(_ *http.Request, visit *session, _ struct{}) (struct{}, error) {
	s.sessions.end(visit)
	return struct{}{}, nil
}

// localUser is the person who started plangate ui.
type localUser struct {
	caller engine.Caller
	secret string
	used   atomic.Bool
}

// AdmitLocalUser returns a link that signs one browser in as the caller. Call it before Handler.
func (s *Site) AdmitLocalUser(caller engine.Caller) (link string) {
	s.local = &localUser{caller: caller, secret: rand.Text() + rand.Text()}
	return s.origin + "/enter#" + s.local.secret
}

func (s *Site) enter(w http.ResponseWriter, r *http.Request, given proof) (opened, error) {
	if equalSecrets(given.Secret, s.local.secret) && s.local.used.CompareAndSwap(false, true) {
		return s.sessions.start(w, s.local.caller, nil), nil
	}
	if s.sessions.find(r) != nil {
		return opened{}, nil // This browser used the link, and opens it again.
	}
	return opened{}, engine.NewError(engine.Forbidden, `Stop "plangate ui" and start it again for a new link.`,
		"this link has been used, or is not the one that this server printed")
}

func equalSecrets(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
