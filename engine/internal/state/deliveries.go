package state

import (
	"slices"
	"time"
)

// mostDeliveries keeps the list of deliveries small enough to be written whole.
const mostDeliveries = 512

// Delivery notes that a server is sending a notification, or has sent it, so that no other server repeats it.
type Delivery struct {
	// Key is a hash of the notification's id and of where it goes.
	Key  string `json:"key"`
	Done bool   `json:"done,omitempty"`
	// Until is when the note lapses. If its sender has died, another server then takes over.
	Until time.Time `json:"until"`
}

func (tx *Tx) deliveries() ([]Delivery, error) {
	deliveries, _, err := load[[]Delivery](tx, deliveriesKey)
	return slices.DeleteFunc(deliveries, func(d Delivery) bool { return !tx.Now().Before(d.Until) }), err
}

// Delivery returns the note with that key, or nil if there is none or it has lapsed.
func (tx *Tx) Delivery(key string) (*Delivery, error) {
	deliveries, err := tx.deliveries()
	at := slices.IndexFunc(deliveries, func(d Delivery) bool { return d.Key == key })
	if at < 0 {
		return nil, err
	}
	return &deliveries[at], nil
}

// PutDelivery adds a note, or replaces the one with its key. The oldest give way when there are too many.
func (tx *Tx) PutDelivery(delivery Delivery) error {
	deliveries, err := tx.deliveries()
	if err != nil {
		return err
	}
	deliveries = slices.DeleteFunc(deliveries, func(d Delivery) bool { return d.Key == delivery.Key })
	deliveries = append(deliveries, delivery)
	return tx.put(deliveriesKey, deliveries[max(len(deliveries)-mostDeliveries, 0):])
}
