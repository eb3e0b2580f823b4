# Writes the synthetic files of this folder: Rscript make.R. It needs the Matrix package.
trees <- c("Quercus robur", "Fagus sylvatica", "Betula pendula", "Ulmus glabra")
wide <- matrix(c(9L, 0L, 4L, 1L, 12L, 1L, 2L, 1L, 0L, 0L, 3L, 1L), 3,
               dimnames = list(c("Mill", "Church", "Heath"), trees))
long <- data.frame(site = factor(rep(rownames(wide), 4), c("Heath", "unused", "Mill", "Church")),
                   species = factor(rep(trees, each = 3)), count = c(wide))
records <- long[rep(1:12, long$count), 1:2]
settings <- data.frame(setting = factor(c("open", "village", "village")),
                       row.names = c("Heath", "Mill", "Church"))

# The slots that phyloseq gives its objects.
setClass("otu_table", contains = "matrix", representation(taxa_are_rows = "logical"))
setClass("sample_data", contains = "data.frame")
setClass("phyloseq", representation(otu_table = "otu_table", sam_data = "sample_data"))
as_phyloseq <- function(counts, down) {
  new("phyloseq", otu_table = new("otu_table", counts, taxa_are_rows = down),
      sam_data = new("sample_data", settings))
}
tibble <- structure(long, class = c("tbl_df", "tbl", "data.frame"))
tibble$geometry <- as.list(1:12)
nested <- data.frame(site = rownames(wide))
nested$counts <- wide
# bit64 keeps an integer in the bits of a double.
big <- long
big$count <- structure(long$count * 2^-1074, class = "integer64")
by_site <- lapply(split(long, long$site, drop = TRUE), function(d) setNames(d$count, d$species))

saveRDS(list(
  frame = as.data.frame(wide), matrix = wide, transposed = t(wide), doubles = wide + 0,
  long = long, shuffled = long[12:1, ], records = records, tibble = tibble, nested = nested,
  integer64 = big, table = table(records[-1, ])[rownames(wide), ] + (wide == 9)[, sort(trees)],
  xtabs = xtabs(count ~ species + site, droplevels(long)), vectors = by_site,
  items = split(as.character(records$species), records$site, drop = TRUE),
  sparse = Matrix::Matrix(t(wide), sparse = TRUE),
  phyloseq = as_phyloseq(t(wide), TRUE), phyloseq_across = as_phyloseq(wide, FALSE)
), "alike.rds")

presences <- function(...) matrix(c(...), 4, dimnames = list(trees, paste0("plot", 1:3)))
gap <- wide
gap[1, 2] <- NA
herbs <- matrix(c(7, 0, 1, 1, 2, 5), 3, dimnames = list(rownames(wide), c("Poa annua", "Carex nigra")))
saveRDS(list(
  abundance = list(wood = c(1, 14, 2, 1), field = c(3, 1, 8)),
  ranked = list(wood = c(14, 2, 1, 1), field = c(8, 3, 1)),
  frequencies = list(wood = c(10, 7, 1, 1, 2), field = c(5, 5, 1)),
  mistyped = list(wood = c(10, 7, 1, 1, 2), field = c(5, 6, 1)),
  named_frequencies = c(10, setNames(c(7, 1, 1, 2), trees)),
  frequency_columns = data.frame(wood = c(10, 7, 1, 1), field = c(5, 5, 1, 0)),
  frequency_column = data.frame(wood = c(10, 7, 1, 1)),
  raw = list(wood = presences(1, 1, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0),
             field = presences(1, 0, 0, 1, 1, 0, 0, 1, 1, 1, 0, 0) > 0),
  falling = 5:1, tally = table(c("b", "a", "a", "c", "a")), classes = table(c(1, 1, 1, 2, 7)),
  margins = addmargins(table(c("b", "a", "a"))), both_margins = addmargins(as.table(wide)),
  bare = unname(wide), gap = gap, layers = list(trees = wide, herbs = herbs), both = list(comm = wide, env = settings),
  cube = xtabs(count ~ site + species + visit, cbind(droplevels(long), visit = c("May", "June"))),
  numbered_levels = data.frame(species = trees, count = factor(c(10, 2, 1, 1))),
  dated = data.frame(species = trees[c(1, 2, 1, 3)], day = as.Date("2024-03-01") - c(0, 40, 400, 1),
                     time = as.POSIXct("2024-03-01 12:00", "UTC") + c(0.5, 60, 3600, 0)),
  accents = setNames(c(1, 2, 5), c("Épicéa", iconv("Mélèze", "UTF-8", "latin1"), "松")),
  cut_spectrum = structure(data.frame(m = 1:2, Vm = c(9, 4)), m.max = 2)
), "others.rds")

twice <- compiler::cmpfun(function(x) 2 * x)
model <- lm(count ~ site, long)
bytes <- as.raw(1:3)
scope <- new.env()
scope$self <- scope
total <- sum
pointer <- new("externalptr")
invisible(runif(1))
save(twice, model, bytes, scope, total, pointer, wide, .Random.seed, file = "workspace.RData")
save(wide, herbs, settings, file = "several.rda", compress = "xz")
save(long, file = "old.rda", version = 2, compress = "bzip2")
saveRDS(c(1, 5, 3, 1, 2), "plain.rds", compress = FALSE)
saveRDS(wide, "ascii.rds", ascii = TRUE)
writeBin(serialize(wide, NULL, xdr = FALSE), "native.rds")
