//go:build linux

package main_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"

	"github.com/plangate/plangate/engine/enginetest"
)

// browser is one person's headless Chromium, with a virtual authenticator.
type browser struct {
	t             *testing.T
	ctx           context.Context
	authenticator webauthn.AuthenticatorID
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(enginetest.Program(t, "chromium")),
		chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium has no sandbox for root.
		chromedp.Flag("disable-gpu", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost"),
	)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	b := &browser{t: t, ctx: ctx}
	check(t, chromedp.Do(ctx))
	_, err := chromedp.Call(ctx, webauthn.Enable, webauthn.EnableParams{})
	check(t, err)
	b.plugInAuthenticator()
	return b
}

// plugInAuthenticator gives the browser an empty authenticator in place of the one that it has.
func (b *browser) plugInAuthenticator() {
	if b.authenticator != "" {
		_, err := chromedp.Call(b.ctx, webauthn.RemoveVirtualAuthenticator,
			webauthn.RemoveVirtualAuthenticatorParams{AuthenticatorID: b.authenticator})
		check(b.t, err)
	}
	added, err := chromedp.Call(b.ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{
		Options: &webauthn.VirtualAuthenticatorOptions{
			Protocol: "ctap2", Transport: "internal",
			HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
		},
	})
	check(b.t, err)
	b.authenticator = added.AuthenticatorID
}

// skipVerification makes the authenticator sign without having verified its user.
func (b *browser) skipVerification(skip bool) {
	_, err := chromedp.Call(b.ctx, webauthn.SetResponseOverrideBits,
		webauthn.SetResponseOverrideBitsParams{AuthenticatorID: b.authenticator, IsBadUV: &skip})
	check(b.t, err)
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	check(b.t, chromedp.Do(ctx, steps...))
}

// open loads a page anew, even if only its fragment differs from the present one's.
func (b *browser) open(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}

// script runs the body of an async function in the page, and returns its result as text.
func (b *browser) script(format string, args ...any) string {
	b.t.Helper()
	body := "(async () => {" + fmt.Sprintf(format, args...) + "})().then(String, (error) => error.message)"
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](body, chromedp.EvalAwaitPromise))
	check(b.t, err)
	return result
}

// press reaches a button by keyboard.
func (b *browser) press(action string) {
	b.t.Helper()
	focus := fmt.Sprintf(`{
		const button = document.querySelector("[data-act=%s]:not([aria-busy])");
		button?.focus();
		document.readyState == "complete" && document.activeElement == button
	}`, action)
	eventually(b.t, "the button for "+action+" has the focus", func() bool {
		focused, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](focus)) // It fails while the page is replaced.
		return focused
	})
	b.do(chromedp.KeyEvent("\r"))
}

// sees waits until the page has loaded and has all those words, and returns its text.
func (b *browser) sees(parts ...string) (text string) {
	b.t.Helper()
	// innerText would leave out the cards that are not in view.
	const read = `document.readyState == "complete" ? document.body.innerText + "\n" +
		[...document.querySelectorAll("article")].map((card) => card.textContent).join("\n") : ""`
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		text, _ = chromedp.Run(b.ctx, chromedp.Evaluate[string](read)) // It fails while the page is replaced.
		missing := false
		for _, part := range parts {
			missing = missing || !strings.Contains(text, part)
		}
		if !missing {
			return text
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("the page never had %q:\n%s", parts, text)
		}
	}
}

// enrol accepts a new invitation in a name, and returns its link.
func (b *browser) enrol(e *estate, name string) (link string) {
	b.t.Helper()
	link, _, _ = strings.Cut(e.run("approvers", "invite", name), "\n")
	b.open(link)
	b.sees("invited to approve infrastructure changes as " + name)
	b.press("enrol")
	b.sees("Waiting for approval", name)
	return link
}

// startReviewDaemon starts a daemon behind a proxy, and returns the origin of its review pages.
func (e *estate) startReviewDaemon(args ...string) (daemon *runningDaemon, origin string) {
	e.t.Helper()
	proxy := httptest.NewUnstartedServer(nil)
	origin = "http://" + strings.Replace(proxy.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
	daemon = e.startDaemon(append(args, "--public-url", origin)...)
	target, err := url.Parse(daemon.url)
	check(e.t, err)
	proxy.Config.Handler = httputil.NewSingleHostReverseProxy(target)
	proxy.Start()
	e.t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	eventually(e.t, "the pages are announced", func() bool {
		return strings.Contains(daemon.logs.String(), "serving the review pages")
	})
	return daemon, origin
}
