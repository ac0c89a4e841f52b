// A browser cannot go back to the result of a POST that it has no copy of. Such a page gets the address of a GET.
const { address, kept } = document.currentScript.dataset;
const replace = () => history.replaceState(history.state, "", address);

if (kept === "false") replace();
// A page that is left before its end is not kept either.
addEventListener("click", (event) => {
  if (document.readyState === "loading" && event.target.closest("a[href]")) replace();
});
