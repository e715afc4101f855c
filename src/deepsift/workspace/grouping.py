"""Contact points, and the campaigns that they and other ties reveal."""

from typing import TYPE_CHECKING

from deepsift.campaigns.ids import CampaignEntry, survivor
from deepsift.errors import NotFoundError
from deepsift.results import Campaign, Contact
from deepsift.workspace.base import Base, find_site

if TYPE_CHECKING:
    from deepsift.workspace.survey import SiteSummaries


class Grouping(Base):
    def contacts(self, topic: str, *, site: str | None = None) -> list[Contact]:
        """The points that kept pages and records have advertised, those on most sites first."""
        from deepsift.workspace.campaigning import list_contacts

        with self._reading(topic) as (tx, found):
            name = None if site is None else find_site(tx, found, site)
        return list_contacts(self._survey(topic)[1].sites, name)

    def campaigns(self, topic: str) -> list[Campaign]:
        """The groups of sites that seem to be run together, the largest first."""
        return self._grouped(topic)[0]

    def campaign(self, topic: str, id: int) -> Campaign:
        """An id that was merged into another campaign leads to that one."""
        found, entries = self._grouped(topic)
        wanted = survivor(entries, id)
        if match := next((each for each in found if each.id == wanted), None):
            return match
        cause = f"There is no campaign {id}"
        if id in entries:
            cause = f"Nothing ties the sites of campaign {id} any longer"
        raise NotFoundError(f"{cause}. `campaigns {topic}` lists the campaigns.")

    def _survey(self, topic: str) -> tuple[int, "SiteSummaries"]:
        from deepsift.workspace.survey import summarize_sites

        with self._reading(topic) as (_, found):
            id = found.id
        return id, summarize_sites(self._store().database, id)

    def _grouped(self, topic: str) -> tuple[list[Campaign], dict[int, CampaignEntry]]:
        from deepsift.workspace.campaigning import list_campaigns

        return list_campaigns(self._store().database, *self._survey(topic))
