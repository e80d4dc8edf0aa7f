package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/age"
	"github.com/plangate/plangate/engine/internal/sys/suggest"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// Nearest returns the candidate that a misspelt name was meant to be, or "" if none is a likely slip.
func Nearest(name string, candidates []string) string { return suggest.Nearest(name, candidates) }

// ParseDuration reads a duration such as 90s, 1h30m or 7d. Its error is an invalid_argument.
func ParseDuration(text string) (time.Duration, error) { return age.ParseDuration(text) }

// parseAddrs reads the addresses of an argument, and sorts them. Nil stays nil, and an empty list is refused.
func (e *Engine) parseAddrs(argument string, texts []string) ([]addr.Addr, error) {
	if texts == nil {
		return nil, nil
	}
	addrs, err := e.parseAddrList(argument, texts)
	return addr.Sorted(addrs), err
}

// parseAddrList reads one address or more, and keeps their order.
func (e *Engine) parseAddrList(argument string, texts []string) ([]addr.Addr, error) {
	next := `Give addresses such as web, conf.api, pool[0] or svc."a-b".`
	if e.root.IsSource("main.tf") {
		next = `Give addresses such as aws_vpc.main, aws_subnet.pool[0] or module.svc["api"].`
	}
	if len(texts) == 0 {
		return nil, fault.New(fault.InvalidArgument, next, "%s is an empty list", argument)
	}
	var addrs []addr.Addr
	for _, text := range texts {
		a, err := e.root.Language.ParseAddress(text)
		if err != nil {
			return nil, fault.New(fault.InvalidArgument, next, "%s: %v", argument, err)
		}
		addrs = append(addrs, a)
	}
	return addrs, nil
}

// parseRoot reads an optional address; none is the root, which covers everything.
func (e *Engine) parseRoot(argument, text string) (addr.Addr, error) {
	if text == "" {
		return "", nil
	}
	addrs, err := e.parseAddrs(argument, []string{text})
	if err != nil {
		return "", err
	}
	return addrs[0], nil
}

func checkLimit(limit int) error {
	if limit < 0 {
		return fault.New(fault.InvalidArgument, "Give a positive limit, or none.", "the limit %d is negative", limit)
	}
	return nil
}

// RefreshModes lists the values that a request's Refresh may have. The first is the default.
func RefreshModes() []string {
	return []string{
		string(planner.RefreshAge), string(planner.RefreshExpired),
		string(planner.RefreshAll), string(planner.RefreshNone),
	}
}

func parseRefresh(text string) (planner.RefreshMode, error) {
	if text != "" && !slices.Contains(RefreshModes(), text) {
		return "", fault.New(fault.InvalidArgument, "Give age, expired, all or false.",
			"%.80q is not a refresh mode", text)
	}
	return cmp.Or(planner.RefreshMode(text), planner.RefreshAge), nil
}
