// Package mcp serves the tools over the Model Context Protocol, on stdio and streamable HTTP.
//
// mcp-go does the protocol. The transports here add what it lacks: a bound on one request,
// batches, keep-alives, no answer to a cancelled call, and
// cancellation that cannot reach another actor's call.
// Nothing served here approves a plan.
package mcp
