// Package rpc serves the tools over JSON-RPC 2.0, and is the client that --connect uses.
//
// A method has a tool's name, arguments and result. Further methods serve people and editors:
// review, approve and reject, a subscription to plan status, and rpc.discover.
//
// sourcegraph/jsonrpc2 runs each connection, but closes it at the first message that it does not
// like, and knows neither batches nor every kind of id. So a [session] stands between it and the
// client: it answers bad messages itself, and hands on single requests under ids of its own.
package rpc
