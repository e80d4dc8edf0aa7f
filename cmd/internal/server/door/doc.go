// Package door holds what the MCP and JSON-RPC servers share. A door is one way in to the tools:
// a protocol on a transport.
//
//   - [Message] is what a client sent, read in bounded memory.
//   - [Front] screens each message, and limits, logs and counts each call.
//   - [Lifetime] is the two steps in which a server stops.
package door
