// Package addr names nodes by their CUE path, such as web, pool[0] or svc."a-b".
package addr
