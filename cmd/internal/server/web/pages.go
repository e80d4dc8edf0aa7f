package web

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"path/filepath"
	"sync"

	"github.com/plangate/plangate/engine"
)

//go:embed templates
var templateFiles embed.FS

// templates are parsed at the first page, so that other commands do not pay for it.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(templateFunctions).ParseFS(templateFiles, "templates/*.html"))
})

// page is what a template is given.
type page struct {
	Title string
	// Section is the entry of the navigation that the page is under.
	Section string
	// Estate and User are empty on a page that a stranger can see.
	Estate, User string
	// Local is set for plangate ui.
	Local bool
	// Origin is where the pages must be opened.
	Origin string
	// Content has a type for each template.
	Content any
}

// showPublic makes a handler for a page that holds nothing of the estate.
func (s *Site) showPublic(name, title string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { s.render(w, http.StatusOK, name, page{Title: title}) }
}

// show makes a handler for a page that needs a session. A stranger is asked to sign in, whatever the address.
func (s *Site) show(name string, build func(*http.Request, *session) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		visit, err := s.sessionOf(r)
		if errors.Is(err, errSignedOut) {
			s.render(w, http.StatusUnauthorized, "sign-in", page{Title: "Sign in"})
			return
		}
		if err != nil {
			s.render(w, statusOf(err), "error", errorPage(err))
			return
		}
		shown, status := name, http.StatusOK
		built, err := build(r, visit)
		if err != nil {
			built, shown, status = errorPage(err), "error", statusOf(err)
		}
		built.Estate = filepath.Base(s.front.Engine.Root())
		built.User = visit.caller.Actor
		s.render(w, status, shown, built)
	}
}

func errorPage(err error) page {
	return page{Title: "This page cannot be shown", Content: engine.AsError(err, engine.StateError)}
}

// render sends a page whole or not at all: half a review must never pass for one.
func (s *Site) render(w http.ResponseWriter, status int, name string, shown page) {
	shown.Local = s.local != nil
	shown.Origin = s.origin
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, name+".html", shown); err != nil {
		s.front.Logger.Error("a page could not be made", "page", name, "error", err)
		http.Error(w, "the page could not be made; the server's log says why", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // A browser that left needs no answer.
}
