// Package door holds what the MCP and JSON-RPC servers share: the limits and the bookkeeping
// around every call, the naming of actors, and the two steps in which a server stops.
package door
