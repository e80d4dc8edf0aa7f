package web

import (
	"context"
	"embed"
	"net/http"
	"time"

	"github.com/plangate/plangate/cmd/internal/server/door"
)

//go:embed assets
var assets embed.FS

// Site is the review pages of one estate at one origin.
type Site struct {
	life  door.Lifetime
	front *door.Front
	// origin is as ParseOrigin gives it.
	origin   string
	sessions sessions
	// local is set for plangate ui, whose user has the state at hand.
	local *localUser
}

// NewSite returns the pages that approvers open at origin.
func NewSite(life door.Lifetime, front *door.Front, origin string) *Site {
	return &Site{life: life, front: front, origin: origin, sessions: newSessions(origin)}
}

// Handler answers every route of the pages. It ignores bearer tokens, which are for agents.
func (s *Site) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("/plans", http.StatusSeeOther))
	mux.Handle("GET /assets/{name}", http.FileServerFS(assets))

	mux.HandleFunc("GET /enrol", s.showPublic("enrol", "Add a passkey"))
	mux.HandleFunc("POST /enrol/begin", answer(s, s.beginEnrolment))
	mux.HandleFunc("POST /enrol", answer(s, s.enrol))
	mux.HandleFunc("POST /sign-in/begin", answer(s, s.beginSignIn))
	mux.HandleFunc("POST /sign-in", answer(s, s.signIn))
	mux.HandleFunc("POST /sign-out", answerVisitor(s, s.signOut))
	if s.local != nil {
		mux.HandleFunc("GET /enter", s.showPublic("enter", "Opening"))
		mux.HandleFunc("POST /enter", answer(s, s.enter))
	}

	mux.HandleFunc("GET /plans", s.show("plans", s.plansPage))
	mux.HandleFunc("GET /plans/{id}", s.show("plan", s.planPage))
	mux.HandleFunc("GET /drift", s.show("drift", s.driftPage))
	mux.HandleFunc("GET /log", s.show("log", s.logPage))
	mux.HandleFunc("GET /live/plans", s.stream(s.followPlans))
	mux.HandleFunc("GET /live/plans/{id}", s.stream(s.followPlan))
	mux.HandleFunc("POST /rulings/begin", answerVisitor(s, s.beginRuling))
	mux.HandleFunc("POST /rulings", answerVisitor(s, s.rule))
	return s.guarded(http.NewCrossOriginProtection().Handler(mux))
}

// contentPolicy lets a page load only our own script, style sheet and icon, and be framed by nobody.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// requestTimeout bounds the arrival of a request's body.
const requestTimeout = time.Minute

func (s *Site) guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")

		// Deadlines fail only on a closed connection.
		if r.Method == http.MethodPost {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(requestTimeout))
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(s.life.Aborted, cancel)()
		timed := door.TimedResponse(w)
		if bug := s.front.Contain("a page", func() { next.ServeHTTP(timed, r.WithContext(ctx)) }); bug != nil {
			http.Error(w, bug.Message, http.StatusInternalServerError)
		}
	})
}

// Announce keeps the site's address in the state until the server closes, so that other processes link to it.
// It calls announced after its first attempt.
func (s *Site) Announce(announced func()) {
	defer s.front.Survive("announcing the review pages")
	const every = time.Minute
	note := func(ctx context.Context, lasting time.Duration) {
		if err := s.front.Engine.AnnounceSite(ctx, s.origin, s.local != nil, lasting); err != nil {
			s.front.Logger.Warn("results will have no link to the review pages", "error", err)
		}
	}
	note(s.life.Aborted, 3*every)
	announced()
	for {
		select {
		case <-time.After(every):
			note(s.life.Aborted, 3*every)
		case <-s.life.Closing.Done():
			// A team's site may have other daemons behind it, or be back in a moment, so it is left to lapse.
			if s.local != nil {
				note(s.life.Aborted, 0)
			}
			return
		}
	}
}
