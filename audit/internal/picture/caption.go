package picture

// Piece is a part of a caption, which is highlighted or not.
type Piece struct {
	Text   string
	Marked bool
}

// Pieces cuts a caption at its marks, which are starts and ends in bytes, in order and apart.
func Pieces(caption string, marks [][2]int) (pieces []Piece) {
	at := 0
	for _, mark := range marks {
		pieces = append(pieces, Piece{Text: caption[at:mark[0]]}, Piece{caption[mark[0]:mark[1]], true})
		at = mark[1]
	}
	return append(pieces, Piece{Text: caption[at:]})
}
