package postgres

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// IsURL reports whether a state's location names PostgreSQL.
func IsURL(location string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(strings.TrimSpace(location)), "://")
	return found && (scheme == "postgres" || scheme == "postgresql")
}

// Describe says which estate a URL names, without its password.
func Describe(location string) string {
	t, err := parse(location)
	if err != nil {
		return "the PostgreSQL URL"
	}
	return t.String()
}

// target is what a URL says.
type target struct {
	config *pgxpool.Config
	estate string
	bounds bounds
}

// String names the first of the servers.
func (t target) String() string {
	c := t.config.ConnConfig
	place := url.URL{
		Scheme: "postgres",
		Host:   net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))),
		Path:   "/" + c.Database,
	}
	place.RawQuery = url.Values{"estate": {t.estate}}.Encode()
	return place.String()
}

// errURL stands in for the parsers' own errors, which quote the URL.
var errURL = errors.New("it is malformed; write postgres://USER:PASSWORD@HOST:PORT/DATABASE?estate=NAME, " +
	"with special characters such as @ / ? # percent-encoded")

func parse(location string) (target, error) {
	u, err := url.Parse(strings.TrimSpace(location))
	// An @ after the host means that a bare / ? or # split the password, and its pieces would be shown.
	if err != nil || u.Fragment != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return target{}, errURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return target{}, errURL
	}
	t := target{estate: "default", bounds: defaultBounds}
	if err := t.takeOwnParameters(query); err != nil {
		return target{}, err
	}
	if !query.Has("default_query_exec_mode") {
		// pgx would otherwise name its statements, which belong to a session that a pooler gives to others.
		query.Set("default_query_exec_mode", "cache_describe")
	}
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	t.config, err = pgxpool.ParseConfig(u.String())
	if err != nil {
		return target{}, fmt.Errorf("it names an unreadable certificate or a bad parameter, or %w", errURL)
	}
	if t.config.ConnConfig.ConnectTimeout == 0 {
		t.config.ConnConfig.ConnectTimeout = t.bounds.connect
	}
	t.bounds.connect = t.config.ConnConfig.ConnectTimeout
	return t, nil
}

// takeOwnParameters reads and removes the parameters that are not the server's or the driver's.
func (t *target) takeOwnParameters(query url.Values) error {
	if query.Has("estate") {
		t.estate = query.Get("estate")
		if t.estate == "" {
			return errors.New("its estate parameter is empty")
		}
	}
	if query.Has("answer_timeout") {
		const longest = 24 * 60 * 60
		seconds, err := strconv.Atoi(query.Get("answer_timeout"))
		if err != nil || seconds < 1 || seconds > longest {
			return fmt.Errorf("its answer_timeout parameter is not a number of seconds from 1 to %d", longest)
		}
		t.bounds.answer = time.Duration(seconds) * time.Second
	}
	query.Del("estate")
	query.Del("answer_timeout")
	return nil
}
