// Package relay keeps a server on stdio out of its client's reach.
//
// Agents and editors end a server by closing its input, sending SIGTERM, and sending SIGKILL a moment later.
// A create that is running then would be lost. So the process that the client starts only copies the
// standard streams, and the engine runs in a second process, in a session of its own:
//
//	client  <->  relay  <->  engine  ->  providers and workers
//
// Besides the streams, the relay holds one end of a pipe that carries nothing: the [Link]. When it breaks,
// the engine cancels its calls, lets the running operations finish, records them, and exits.
package relay
