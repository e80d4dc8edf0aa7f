// Command agent is an MCP client that makes one change through plangate, as an AI agent would.
//
//	go run ./examples/agent
//
// It builds plangate and works on a scratch copy of examples/quickstart, so it needs only Go and leaves nothing behind.
package main
