<annotation/>
