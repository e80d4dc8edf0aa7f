// Package postgres keeps estates in a PostgreSQL database that several servers share.
//
// A writer first locks its estate's row, which gives each estate one writer at
// a time. That row also lists the latest commits, so a writer whose connection
// broke during COMMIT finds out whether it went through, and never repeats it.
//
// Nothing outlives a transaction in the server's session: no setting, lock or
// named statement. So a pooler such as PgBouncer may hand each transaction to
// another session. retry.go says what happens when the server fails.
package postgres
