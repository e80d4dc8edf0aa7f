// Package bolt keeps the state in one bbolt file that several processes share.
//
// bbolt locks its file for as long as it is open, so the file is opened for
// each transaction, under locks of our own that are fair. Every value carries
// a checksum, because bbolt checks only its meta pages.
package bolt
