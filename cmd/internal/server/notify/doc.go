// Package notify posts an estate's activity, and drift reports, to an operator's URL.
//
// A webhook's path and query are often its only secret, so errors name just its host.
package notify
