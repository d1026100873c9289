package disk

// Link lets a test stand in for a file system without hard links.
var Link = &link

// The size from which a sum is remembered, and the time in which a change can go unseen.
const Large, Tick = large, tick
