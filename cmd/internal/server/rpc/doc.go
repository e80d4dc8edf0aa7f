// Package rpc serves the tools over JSON-RPC 2.0, and is the client that --connect uses.
//
// A method has a tool's name, arguments and result. Further methods serve people and editors:
// review, approve and reject, a subscription to plan status, and rpc.discover.
//
// sourcegraph/jsonrpc2 runs each connection:
//
//	frames or HTTP  <->  stream  <->  jsonrpc2.Conn  <->  session  ->  tools
//
// The library closes a connection at the first message that it does not like, and knows no batches.
// So the [stream] answers bad messages itself, splits batches, and joins their responses.
// The [session] is an ordinary handler, which gets one request at a time.
package rpc
