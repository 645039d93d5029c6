# Publishes this repository's course at https://OWNER.github.io/NAME/.
# In a fork, first enable Actions, and set Settings → Pages → Source to "GitHub Actions".
name: Publish the course

on:
  push:
    branches-ignore: [gh-pages]
  workflow_dispatch:

env:
  COURSE: notebooks # the folder to publish

jobs:
  publish:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 20
    concurrency: pages
    permissions:
      contents: write # for the gh-pages branch
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install .

      # Colab opens notebooks only from a repository, so the site is kept in a branch as well.
      - name: Check out the last site
        run: |
          if git show-ref --quiet origin/gh-pages; then
            git worktree add -B gh-pages site origin/gh-pages
          else
            git worktree add --detach site
            git -C site switch --orphan gh-pages
          fi
      - name: Build the site
        run: ldlab export site --from "$COURSE" --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Save it for Colab
        working-directory: site
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add --all
          git diff --cached --quiet || git commit --quiet -m "Publish $GITHUB_SHA"
          git push origin gh-pages

      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v5
