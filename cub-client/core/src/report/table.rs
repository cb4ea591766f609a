//! Rows and columns, before any rendering.

#[derive(Debug, Clone, Copy)]
pub struct Column {
    pub(super) heading: &'static str,
    pub(super) kind: Kind,
    optional: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Id,
    Text,
    Plain,
    Number,
}

impl Column {
    /// Something to paste, such as an id or a command: shortened only as a last resort.
    pub const fn id(heading: &'static str) -> Self {
        Self { heading, kind: Kind::Id, optional: false }
    }

    /// A user's text: the first to be shortened.
    pub const fn text(heading: &'static str) -> Self {
        Self { heading, kind: Kind::Text, optional: false }
    }

    /// A word or two of ours. A terminal colours the ones it knows, such as states.
    pub const fn plain(heading: &'static str) -> Self {
        Self { heading, kind: Kind::Plain, optional: false }
    }

    /// It is left out when all of its cells are empty.
    #[must_use]
    pub const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    /// Aligned to the right.
    pub const fn number(heading: &'static str) -> Self {
        Self { heading, kind: Kind::Number, optional: false }
    }
}

#[derive(Debug, Clone)]
pub struct Table {
    pub(super) columns: Vec<Column>,
    pub(super) rows: Vec<Row>,
    total: usize,
}

#[derive(Debug, Clone)]
pub(super) struct Row {
    pub cells: Vec<String>,
    pinned: bool,
}

impl Table {
    pub fn new(columns: impl Into<Vec<Column>>) -> Self {
        Self { columns: columns.into(), rows: Vec::new(), total: 0 }
    }

    #[must_use]
    pub fn rows<R: Into<Vec<String>>>(mut self, rows: impl IntoIterator<Item = R>) -> Self {
        self.rows.extend(rows.into_iter().map(|cells| Row { cells: cells.into(), pinned: false }));
        self
    }

    /// How many rows there are in all, if only the first were added.
    #[must_use]
    pub fn total(mut self, total: usize) -> Self {
        self.total = total;
        self
    }

    /// Makes sure that this row is shown, however the table is cut. It is added at the end
    /// unless a row has its first cell.
    #[must_use]
    pub fn pin(mut self, cells: impl Into<Vec<String>>) -> Self {
        let cells = cells.into();
        match self.rows.iter_mut().find(|row| row.cells.first() == cells.first()) {
            Some(row) => row.pinned = true,
            None => self.rows.push(Row { cells, pinned: true }),
        }
        self
    }

    pub(super) fn without_empty_columns(mut self) -> Self {
        for index in (0..self.columns.len()).rev() {
            if self.columns[index].optional
                && self.rows.iter().all(|row| row.cells[index].is_empty())
            {
                self.columns.remove(index);
                self.rows.iter_mut().for_each(|row| drop(row.cells.remove(index)));
            }
        }
        self
    }

    pub(super) fn len_in_all(&self) -> usize {
        self.total.max(self.rows.len())
    }

    /// The pinned rows and the first others, `count` in all, in their order.
    pub(super) fn first(&self, count: usize) -> Vec<&Row> {
        let mut others = count.saturating_sub(self.rows.iter().filter(|row| row.pinned).count());
        let mut take_other = || others.checked_sub(1).map(|left| others = left).is_some();
        self.rows.iter().filter(|row| row.pinned || take_other()).collect()
    }
}
