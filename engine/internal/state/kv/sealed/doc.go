// Package sealed encrypts a kv backend, if the backend's own header says so.
//
// Every transaction looks at the header, so a process follows when another one encrypts, decrypts or
// changes the recipients. The header of an encrypted store holds a random data key, which age wraps for
// each recipient. Two keys are derived from that one.
//
// The first encrypts each entry with XChaCha20-Poly1305, bound to the place where it is stored.
// The second hides names. Only the start of a key stays readable, so that a group can be scanned:
//
//	record/db.password   is stored as   record/5f0c…
//	log/000000000000002a stays, because the log is read in order and a page at a time
//
// What is left to see is how many entries each group has, how large they are, and when they change.
package sealed
