package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/plangate/plangate/engine/internal/state/kv"
)

const (
	connectTimeout = 10 * time.Second
	// reconnectWindow is how long a transaction keeps trying a database that went away.
	reconnectWindow = 5 * time.Second
	// abandonedAfter ends the transaction of a server that vanished while it held its estate's row.
	abandonedAfter = "60s"
)

// The advisory lock is there because two CREATE TABLE IF NOT EXISTS at once can collide.
const createTables = `
SELECT pg_advisory_xact_lock(hashtext('plangate_estates'));
CREATE TABLE IF NOT EXISTS plangate_estates (
	id      integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	name    text NOT NULL UNIQUE,
	commits bigint NOT NULL DEFAULT 0,
	latest  bytea NOT NULL DEFAULT ''
);
CREATE TABLE IF NOT EXISTS plangate_entries (
	estate integer NOT NULL,
	key    bytea NOT NULL,
	value  bytea NOT NULL,
	PRIMARY KEY (estate, key)
)`

type db struct {
	pool   *pgxpool.Pool
	estate string
	place  string
}

// IsURL reports whether a state's location names PostgreSQL.
func IsURL(location string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(strings.TrimSpace(location)), "://")
	return found && (scheme == "postgres" || scheme == "postgresql")
}

// Open connects to the estate that the URL's estate parameter names.
// Only with create set does it make missing tables or a missing estate.
func Open(ctx context.Context, location string, create bool) (kv.DB, error) {
	config, estate, err := parse(location)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	d := &db{pool: pool, estate: estate, place: describe(config, estate)}
	if err := d.find(ctx, create); err != nil {
		pool.Close()
		return nil, err
	}
	return d, nil
}

// Describe says which estate a URL names, without its password.
func Describe(location string) string {
	config, estate, err := parse(location)
	if err != nil {
		return "the PostgreSQL URL"
	}
	return describe(config, estate)
}

func describe(config *pgxpool.Config, estate string) string {
	c := config.ConnConfig
	place := url.URL{
		Scheme: "postgres",
		Host:   net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))),
		Path:   "/" + c.Database,
	}
	place.RawQuery = url.Values{"estate": {estate}}.Encode()
	return place.String()
}

// errURL stands in for the parsers' own errors, which quote the URL.
var errURL = errors.New("it is malformed; write postgres://USER:PASSWORD@HOST:PORT/DATABASE?estate=NAME, " +
	"with special characters such as @ / ? # percent-encoded")

func parse(location string) (*pgxpool.Config, string, error) {
	u, err := url.Parse(strings.TrimSpace(location))
	// An @ after the host means that a bare / ? or # split the password, and its pieces would be shown.
	if err != nil || u.Fragment != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return nil, "", errURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, "", errURL
	}
	estate := "default"
	if query.Has("estate") {
		estate = query.Get("estate")
		if estate == "" {
			return nil, "", errors.New("its estate parameter is empty")
		}
	}
	query.Del("estate")
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	config, err := pgxpool.ParseConfig(u.String())
	if err != nil {
		return nil, "", fmt.Errorf("it names an unreadable certificate or a bad parameter, or %w", errURL)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return config, estate, nil
}

func (d *db) find(ctx context.Context, create bool) error {
	var id int32
	err := d.pool.QueryRow(ctx, `SELECT id FROM plangate_estates WHERE name = $1`, d.estate).Scan(&id)
	err = missing(err)
	if !create || !errors.Is(err, kv.ErrMissing) {
		return err
	}
	var haveTables bool
	if err := d.pool.QueryRow(ctx, `SELECT to_regclass('plangate_entries') IS NOT NULL`).Scan(&haveTables); err != nil {
		return err
	}
	if !haveTables { // A role that may not create tables can still start an estate in existing ones.
		if _, err := d.pool.Exec(ctx, createTables); err != nil {
			return err
		}
	}
	_, err = d.pool.Exec(ctx, `INSERT INTO plangate_estates (name) VALUES ($1) ON CONFLICT DO NOTHING`, d.estate)
	return err
}

func missing(err error) error {
	const undefinedTable = "42P01"
	server, ok := errors.AsType[*pgconn.PgError](err)
	noTable := ok && server.Code == undefinedTable
	if noTable || errors.Is(err, pgx.ErrNoRows) {
		return kv.ErrMissing
	}
	return err
}

func (d *db) String() string { return d.place }

func (d *db) Close() error {
	d.pool.Close()
	return nil
}
